"""Writes a number with the target locale's separators, so that it keeps its value.

Only the separators that are there are swapped. A number that is not well formed in the source's
locale, as a version, a date or a foreign price may be, is left as it is.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cache

import regex

from attnmt.common.languages import base_language
from attnmt.common.pairs import Pair
from attnmt.text.patterns import Pattern
from attnmt.text.spans import find_spans

_SPACES = " \u00a0\u202f"
_HAS_SEPARATOR = Pattern(r"\d[^\w:/-]\d")
# Besides numbers, a span that is an amount holds only signs, and units such as km or USD.
_AMOUNT = Pattern(
    r"(?:[\d.,'’٫٬\s<>≤≥~±+−%‰°\p{Sc}-]|(?<=\d ?|°)\p{L}{1,3}\b|[A-Z]++(?=\p{Sc})|/\p{L}++$)++"
)
_WORD_BEFORE = Pattern(r"(?r)(\p{L}++) ")
_LEAST_EVIDENCE = 3


def localise(span: str, before: str, source: str, target: str, verbatim: Container[str]) -> str:
    """A copied span, with its numbers as in `target`. `before` is the sentence up to it.

    `verbatim` is from `learn_verbatim`.
    """
    if not _HAS_SEPARATOR.search(span) or not _AMOUNT.fullmatch(span):
        return span
    word = match[1] if (match := _WORD_BEFORE.match(before)) else ""
    # After a name in mid-sentence, a bare decimal is a version: Python 3.14.
    is_named = word[:1].isupper() and before.strip() != word and span.replace(".", "").isdigit()

    def swap(number: regex.Match[str]) -> str:
        form = "grouped" if number["groups"] else "decimal"
        keeps_its_value = not number["groups"] or not set(".,") & set(number[0])
        if keeps_its_value and (form in verbatim or f"{form} after {word.lower()}" in verbatim):
            return number[0]
        return number[0] if is_named and form == "decimal" else _rewrite(number, target)

    return _pattern(source).sub(swap, span)


def learn_verbatim(pairs: Iterable[Pair]) -> list[str]:
    """The forms of number that a corpus mostly copies as they are, anywhere or after some word.

    In a software manual, nearly every decimal is a version.
    """
    kept: Counter[str] = Counter()
    swapped: Counter[str] = Counter()
    for pair in pairs:
        for number, form, word in _numbers(pair):
            rewritten = _rewrite(number, pair.target_lang)
            if rewritten != number[0]:
                keys = form, f"{form} after {word}"
                kept.update(keys if number[0] in pair.target else ())
                swapped.update(keys if rewritten in pair.target else ())
    return sorted(
        key
        for key, times in kept.items()
        if times >= _LEAST_EVIDENCE * (1 + swapped[key]) * (1 if " " in key else 3)
    )


def _numbers(pair: Pair) -> Iterator[tuple[regex.Match[str], str, str]]:
    for start, end in find_spans(pair.source) if _HAS_SEPARATOR.search(pair.source) else ():
        word = _WORD_BEFORE.match(pair.source[:start])
        for number in _pattern(pair.source_lang).finditer(pair.source[start:end]):
            yield (
                number,
                "grouped" if number["groups"] else "decimal",
                word[1].lower() if word else "",
            )


def _rewrite(number: regex.Match[str], target: str) -> str:
    symbols = _symbols(target)
    groups = regex.split(r"\D", number["whole"])
    is_address = len(groups) == 4 and all(int(group) < 256 for group in groups)
    # Writers of many locales group thousands with the sign that CLDR gives them for decimals.
    is_ambiguous = len(number["fraction"] or "") == 3 and regex.fullmatch(
        r"[1-9]\d{0,2}", number["whole"]
    )
    if (
        not symbols
        or is_ambiguous
        or (is_address and "." in number["whole"])
        or number[0].isdigit()
    ):
        return number[0]
    decimal, group = symbols
    return group.join(groups) + (decimal + number["fraction"] if number["fraction"] else "")


@cache
def _pattern(locale: str) -> regex.Pattern[str]:
    """Matches a number that is well formed in a locale. Lakhs and crores group by twos."""
    if not (symbols := _symbols(locale)):
        return regex.compile("$^")
    decimal, group = regex.escape(symbols[0]), symbols[1]
    group = f"[{_SPACES}]" if group in _SPACES else "['’]" if group in "'’" else regex.escape(group)
    return regex.compile(
        rf"(?<![\w.,]|\d{group})"
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<groups>(?:{group}\d\d(?={group}))*(?:{group}\d{{3}})+)|\d+)"
        rf"(?:{decimal}(?P<fraction>\d+))?(?!\d|[.,]\d|{group}\d)"
    )


@cache
def _symbols(code: str) -> tuple[str, str] | None:
    """A locale's decimal and grouping separators, if CLDR has the locale or its language."""
    from babel import Locale, UnknownLocaleError, numbers

    first, *rest = code.replace("_", "-").split("-")
    for name in (
        "_".join([first, *rest]),
        "_".join([base_language(code), *rest]),
        base_language(code),
    ):
        try:
            locale = Locale.parse(name)
        except UnknownLocaleError, ValueError:
            continue
        return numbers.get_decimal_symbol(locale), numbers.get_group_symbol(locale)
    return None
