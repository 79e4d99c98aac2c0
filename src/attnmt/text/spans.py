"""Finds the spans that are copied and not translated: numbers, code, links, placeholders, emoji.

These are notations, which are the same in every language. What depends on the language is learnt
from the corpus instead: see lexicon.py.
"""

import re
from collections.abc import Iterable

import regex

from attnmt.text.patterns import Pattern

# U+2581 is SentencePiece's space and \p{Co} holds the placeholders, so typed ones are spans too.
EMOJI = (
    r"(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{So}\p{Co}\p{Emoji_Modifier}]"
    r"[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+"
    r"|(?<!\S)(?:<3++|[:;]-?[()DP]++)(?![^\s,.!?]))"
)

# Markdown's and reStructuredText's code spans, with any role before them or link sign after.
_CODE_SPAN = (
    r"(?:(?::[A-Za-z][\w.+-]{0,30}+){1,3}:)?"
    r"(?<!`)(?P<ticks>`{1,3}+)[^\n]{1,300}?(?<!`)(?P=ticks)(?!`)_{0,2}"
)
PRINTF = (
    r"%(?:\(\w++\)|\d++\$)?[-+#0]{0,3}(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:hh?|ll?|z)?"
    r"[sdifuxXeEgGcr@](?!\p{Ll}{2})"
)
# Braces cover Python's, ICU's, Jinja's, Ruby's and the shell's. ICU's nest three deep.
_BRACES = r"[$%#]?\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]{0,100}+\}){0,200}+\}){0,200}+\}"
_TEMPLATE = rf"{_BRACES}|%[A-Z_]{{2,}}+%|{PRINTF}|<[%?][^<>\n]{{1,200}}[%?]>|\$[A-Za-z_]\w*+"

_TAIL = r"(?:[^\s<>\"“”«»()。，、！？]|\([^\s()]*+\))*(?:[\w/=#%~+@$&}-]|\([^\s()]*+\))"
_LINK = rf"(?i:[a-z][a-z+]{{1,9}}://|www\.|mailto:){_TAIL}"
_ADDRESS = r"[\p{Cased}\d][\p{Cased}\d._%+'-]{0,63}@[\p{Cased}\d-]++(?:\.[\p{Cased}\d-]++)++"
_PATH = (
    rf"(?:(?<!\S\b|\p{{Sc}})(?:~|\.{{1,2}})?/(?=[\w.])|(?:[A-Z]:|\\)\\(?=\w)){_TAIL}"
    r"|(?:[A-Za-z\d_.-]{1,64}+[/\\]){1,12}+[A-Za-z\d_-]{1,64}+(?:\.[A-Za-z\d]++)++"
)
# One letter before a short ending is an abbreviation (p.ej.), unless a path follows (t.co/a). A
# plain capitalised word after a dot is a sentence that lacks its space.
_FIRST_LABEL = r"[A-Za-z\d_](?:[\w-]{1,63}+|(?=\.\w{3}|\.\w\w/))"
_LABEL = (
    r"[a-z_][A-Za-z\d_-]++|(?<=\w{3}\.)[a-z]"
    r"|[A-Z][a-z\d]++[A-Z]\w*+|[A-Z]{3,}+\w*+|[A-Z]\w++(?=\(|\.[a-z])"
)
_DOTTED_NAME = rf"{_FIRST_LABEL}(?:\.(?:{_LABEL}))++(?!\w)(?:\([^\s()]*+\)|[:/]{_TAIL}|/)?"
# Mentions, calls, options, `:fields`, `*.globs`, and settings such as `KEY=value`.
_NAME = (
    r"[@#]\w(?:[\w-]*\w)?|[A-Za-z_]\w{0,63}+(?:\(\)|\+\+|#(?!\w)|=[^\s=]*\w)"
    r"|(?<!-)--[a-z][\w-]*+(?:=\S*\w)?|(?<!\S)(?::[a-z]\w++:?|\*?\.[A-Za-z]\w++)"
)

_PART = r"[\p{Cased}\d]"
_CODE = (
    rf"(?=(?:{_PART}{{1,64}}+[-/]){{0,8}}\p{{Cased}}{{0,64}}+[\d_])"
    rf"[\p{{Cased}}\d_]++(?:(?:[-/]|[.,:'+](?=\d)|(?<=\d)\.(?=[ºªᵉ]|\p{{Ll}}{{1,2}}\b))[\p{{Cased}}\d_]++)*+"
)
# After a number: a sign, a currency's code after its sign, or a dotted abbreviation (8 p. m.).
_UNIT = (
    r"(?: (?![%$][\w({]))?[%‰\p{Sc}]| ?°(?:[CF]\b)?"
    r"|(?<=\p{Sc}[\d.,]{1,20}) [A-Z]{3}\b|(?<=\d) \p{Ll}\. ?\p{L}\."
)
_CURRENCY = r"[A-Z]{1,3}\p{Sc} ?(?=\d)|\p{Sc}"
_AMOUNT = rf"(?:\(\+?\d++\) ?(?=\d)|[<>≤≥~±](?=\d))?[-+−]?(?:{_CURRENCY})?{_CODE}(?:{_UNIT})?"
_STARTS_A_WORD = r"(?<![\p{Cased}\d_])"
_ONE = (
    rf"(?:(?=[:`])(?:{_CODE_SPAN})|{EMOJI}|{_TEMPLATE}|[\p{{Sc}}\p{{No}}](?!\d)|{_STARTS_A_WORD}"
    rf"(?:{_LINK}|{_ADDRESS}|{_PATH}|{_DOTTED_NAME}|{_NAME}|{_AMOUNT})|\p{{Sc}})"
)
# Plain words, in which no span starts, are passed over at one go. U+2139 is a letter and an emoji.
_WORDS = r"(?<!\S)(?:(?:[^\P{L}\u2139]++['’,-]?)++[.:;!?]?(?: |\Z))++"
_WORDS_OR_SPAN = Pattern(rf"(?P<words>{_WORDS})|{_ONE}")
# Most sentences have none of these, and so no span.
_NEEDS_A_LOOK = re.compile(r"[^\w\s,.!?¿¡'\"-]|[\d_²³¹¼-¾⁰-₉⅐-⅟]|\.\w|--")
_NUMBER = Pattern(r"[\P{L}--[\p{So}\p{Co}`{]]*\d[\P{L}--[\p{So}\p{Co}`{]]*", regex.V1)
_OPENS_WITH_A_NUMBER = Pattern(r"\p{Sc}?\d[\d.,:]*+(?: |$|[\p{Sc}%])")
# A number whose separators may differ from one language to another.
SEPARATED_DIGITS = re.compile(r"\d+(?:[.,'\u00a0\u202f]\d+| \d{3}\b)+")
NUMBER_WITH_ENDING = re.compile(r"(\d+)(\D+)")


def find_spans(text: str, joined: bool = True) -> list[tuple[int, int]]:
    """The start and end of each span, in order.

    If `joined`, neighbours are one span, so that the groups of a telephone number keep their order.
    """
    if not _NEEDS_A_LOOK.search(text):
        return []
    spans: list[tuple[int, int]] = []
    for match in _WORDS_OR_SPAN.finditer(text):
        if match.start("words") >= 0:
            continue
        start, end = match.span()
        if joined and spans and text[spans[-1][1] : start] in ("", " "):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def inside(ranges: Iterable[tuple[int, int]]) -> set[int]:
    """The positions at which a cut would split one of these."""
    return {at for start, end in ranges for at in range(start + 1, end)}


def shape(span: str) -> str:
    """What the model sees of a span: enough to tell a time from a year, and one from many."""
    if span == "1":
        return span
    span = SEPARATED_DIGITS.sub("00", span)
    if len(span) <= 8 and _NUMBER.fullmatch(span):
        return re.sub(r"\d", "0", span)
    return "00" if _OPENS_WITH_A_NUMBER.match(span) else "@"
