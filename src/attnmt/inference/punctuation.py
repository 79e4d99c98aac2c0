"""Keeps from a model the punctuation that it has not learnt, and checks brackets and quotes.

An unknown sign is read as a known one of its kind or, failing that, taken off as a tag.
"""

import re
import unicodedata
from bisect import bisect
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import regex

from attnmt.inference.parts import STAND_INS, Edit, Role, Segment, partners_of
from attnmt.inference.profile import ELLIPSIS, LONGEST_ABBREVIATION, Profile
from attnmt.text.patterns import Pattern
from attnmt.text.placeholders import Placeholder, Protected
from attnmt.text.spans import find_spans, shape

_KINDS = ("FULL STOP", "QUESTION MARK", "EXCLAMATION MARK", "COMMA", "SEMICOLON", "COLON")
_QUOTES = '"“”„«»「」『』'
_APOSTROPHES = "'‘’´"
_SIGN = Pattern(r"\.{3,}+|[\p{P}\p{S}]")
_PAIRED = Pattern(rf"[\p{{Ps}}\p{{Pe}}{_QUOTES}*_~]")
_DELIMITER = Pattern(rf"[\p{{Ps}}\p{{Pe}}{_QUOTES}]|\*{{1,3}}+|~~|(?<!\w)_{{1,2}}+|_{{1,2}}+(?!\w)")
# One word and a colon or comma, which is translated as a word.
_LABEL = Pattern(r"[\p{L}\p{M}]++(\s?[:,])")
_ALTERNATIVES = Pattern(r"(?<!\S)(\p{L}++)/(\p{L}++)(?= )")
_SEPARATOR = Pattern(r"\p{Terminal_Punctuation}")
_SINGLE_QUOTES = Pattern(r"(?<!\w)['‘]\S.*?['’](?!\w)|(?<!\w)&quot;.*?&quot;")
_ENDS_A_SENTENCE = Pattern(r"[\p{Sentence_Terminal}…]")


def _kind(sign: str) -> str:
    """What a sign has in common with those that can stand for it."""
    name = unicodedata.name(sign, "")
    if sign in _QUOTES:
        return "quote"
    if sign in _APOSTROPHES:
        return "apostrophe"
    if unicodedata.category(sign) == "Pd":
        return "dash"
    kind = next((each for each in _KINDS if name.endswith(each)), "")
    return kind if kind and "INVERTED" not in name else unicodedata.normalize("NFKC", sign)


class Punctuation:
    """What a model with this `profile` is shown of a segment's punctuation.

    `look_up` gives a source word's likeliest translation, if the corpus has one.
    """

    def __init__(self, profile: Profile, look_up: Callable[[str], str | None]) -> None:
        self._look_up = look_up
        self._profile, self._has_case = profile, profile.source_case == "mixed"
        self._abbreviations = {word.lower() for word in profile.abbreviations}
        self._words = ChainMap(*(profile.words[source] for source, _ in profile.directions))
        known = re.escape(profile.signs)
        self._unusual = re.compile(rf"[^\w\s{known}]|\.[. ]" if known else "$^")
        self._spaced = profile.spaced and re.compile(rf" ?([{re.escape(profile.spaced)}]+) ?")
        self._paired = re.compile(r"[^\w\s,.?!¿¡']|_")
        self._by_kind = {_kind(sign): sign for sign in reversed(profile.signs)}
        self._stand_in = cache(self._find_stand_in)

    def _find_stand_in(self, sign: str) -> str | None:
        """The sign as the model knows it, if it does."""
        if sign == ELLIPSIS or sign.startswith("..."):
            forms = [form for form in ("...", ELLIPSIS) if form in self._profile.signs]
            return next(iter(forms), None) if self._profile.signs else sign
        return sign if self._profile.reads(sign) else self._by_kind.get(_kind(sign))

    def take_off_unknown(self, segment: Segment) -> None:
        """Turn into tags the pairs, and then the single signs, that the model cannot read."""
        if self._paired.search(segment.text) and _PAIRED.search(segment.text):
            self.take_off_pairs(segment, only_unknown=True)
            segment.has_pairs = bool(_PAIRED.search(segment.text))
        if segment.text[-1] in ":," and (label := _LABEL.fullmatch(segment.text)):
            segment.edit([Edit(label.start(1), label.end(1), role="after")])
        if not self._unusual.search(segment.text):
            return
        self._take_off_alternatives(segment)
        text, edits = segment.text, list[Edit]()
        covered = _covered(text)
        for sign in _SIGN.finditer(text):
            if sign.start() in covered or self._stand_in(sign[0]):
                continue
            start, end = sign.span()
            before, after = text[:start][-1:], text[end : end + 1]
            if sign[0] in _APOSTROPHES and before.isalpha() and after.isalpha():
                continue  # It is part of its word's spelling.
            role: Role = "before" if before in ("", " ") else "after"
            separates = after == " " and _SEPARATOR.match(sign[0])
            if separates or before == after == " " or (before.isalnum() and after.isalnum()):
                role, start, end = (
                    "comma" if "," in self._profile.signs else "between",
                    start - (before == " "),
                    end + (after == " "),
                )
            elif not (before and after):
                start, end = start - (before == " "), end + (after == " ")
                role = "after" if before else "before"
            if not edits or start >= edits[-1].end:
                edits.append(Edit(start, end, STAND_INS.get(role, ""), role))
            if not after and _ENDS_A_SENTENCE.match(sign[0]):
                segment.closes = False
        segment.edit(edits)

    def _take_off_alternatives(self, segment: Segment) -> None:
        """Translate the second word of `and/or` by itself, and make it a tag on the first.

        Other words are read with a comma between them, but one that never ends a phrase cannot be.
        """
        if self._profile.reads("/"):
            return
        for match in reversed(list(_ALTERNATIVES.finditer(segment.text))):
            start, end = match.span(2)
            is_free = match[1] in self._profile.seldom_last and start not in _covered(segment.text)
            if is_free and (other := self._look_up(match[2])):
                segment.edit([Edit(start, end, other)])
                segment.edit([Edit(start - 1, start + len(other), role="after")])

    def take_off_pairs(
        self, segment: Segment, only_unknown: bool = False, across: Sequence[int] = ()
    ) -> bool:
        """Turn brackets, quotes and Markdown's emphasis into tags, and say whether there were any.

        With `across`, only the pairs that enclose one of those sorted positions are taken.
        """
        text, edits = segment.text, []
        partners = partners_of(segment.tags)
        for opening, closing in _pairs(text):
            if only_unknown and opening[0][0] != "_" and self._stand_in(opening[0][0]):
                continue
            if across and bisect(across, opening.start()) == bisect(across, closing.start()):
                continue
            # The pair must nest with the markup. At its own place, a tag comes before it.
            within = [
                at
                for at, tag in enumerate(segment.tags)
                if opening.start() < tag.position <= closing.start()
                and tag.role in ("open", "close")
            ]
            if all(partners.get(at) in within for at in within):
                start = opening.end() + (text[opening.end()] == " ")
                end = max(start, closing.start() - (text[closing.start() - 1] == " "))
                edits += [
                    Edit(opening.start(), start, "", "open"),
                    Edit(end, closing.end(), "", "close"),
                ]
        segment.edit(sorted(edits))
        return bool(edits)

    def respell(self, protected: Protected) -> None:
        """Write the signs and abbreviations in what the model reads as the corpus does."""
        _, parts, placeholders = protected
        for at, part in enumerate(parts):
            if at not in placeholders and not part.isalpha() and part != " ":
                if at and part.startswith(". ") and self._rewrite_abbreviation(protected, at - 1):
                    part = part[1:]
                part = _SIGN.sub(lambda sign: self._stand_in(sign[0]) or sign[0], part)
                parts[at] = (
                    self._spaced.sub(r" \1 ", part).replace("  ", " ") if self._spaced else part
                )
        if self._spaced:
            parts[0], parts[-1] = parts[0].lstrip(), parts[-1].rstrip()

    def _rewrite_abbreviation(self, protected: Protected, at: int) -> bool:
        """Keep an unknown abbreviation from the model, and say whether its dot has to go.

        It is written out if one word of the corpus, with its longer forms, is by far the commonest
        to start with it. Otherwise it is copied with its dot, since the model could only guess.
        """
        typed, read, placeholders = protected
        word = read[at]
        if not (word.isalpha() and self._has_case) or word.lower() in self._abbreviations:
            return False
        if at not in placeholders:
            if word.lower() in self._words or len(word) > LONGEST_ABBREVIATION:
                return False
            counts = Counter({x: times for x, times in self._words.items() if x.startswith(word)})
            for full, _ in counts.most_common(1) if len(word) > 2 else ():
                if sum(counts[x] for x in counts if x.startswith(full)) > 2 / 3 * counts.total():
                    read[at] = full
                    return True
            read[at] = shape(word)
        ordered = sorted({**placeholders, at: Placeholder(typed[at] + ".", "span")}.items())
        placeholders.clear()
        placeholders.update(ordered)
        return True

    def respell_shared(self, source: str, target: str) -> str:
        """The target of a pair, with the signs that it shares with its source respelt alike."""
        return _SIGN.sub(lambda x: (x[0] in source and self._stand_in(x[0])) or x[0], target)

    def needs_respelling(self, text: str) -> bool:
        return bool(self._spaced or self._unusual.search(text))


def keeps_pairs(source: str, output: str) -> bool:
    """Whether a translation has as many brackets, quotes and emphases as its source, paired."""
    ours, theirs = (Counter(_name(pair[0][0]) for pair in _pairs(x)) for x in (source, output))
    theirs["quote"] += len(_SINGLE_QUOTES.findall(output))
    return not ours - theirs


def _name(delimiter: str) -> str:
    return "quote" if delimiter in _QUOTES else unicodedata.normalize("NFKC", delimiter)


def _covered(text: str) -> set[int]:
    return {at for start, end in find_spans(text, joined=False) for at in range(start, end)}


def _pairs(text: str) -> Iterator[tuple[regex.Match[str], regex.Match[str]]]:
    """Each well-nested pair of delimiters with a word between them, outside what is copied."""
    covered = _covered(text)
    opened: list[regex.Match[str]] = []
    for match in _DELIMITER.finditer(text):
        sign, (start, end) = match[0], match.span()
        # `_word_` is emphasis, though it has the form of a name in code. `__init__` is a name.
        if start in covered and not (
            sign[0] == "_" and (sign == "_" or " " in _around(text, match))
        ):
            continue
        expected = _closer(opened[-1][0]) if opened else ""
        is_symmetric = sign[0] in '*_~"'
        if (
            opened
            and sign in expected.split()
            and not (is_symmetric and text[start - 1] == " " != text[opened[-1].end()])
        ):
            opening = opened.pop()
            if any(map(str.isalnum, text[opening.end() : start])):
                yield opening, match
        elif _closer(sign) and not (sign[0] in "*_~" and text[end : end + 1] in ("", " ")):
            opened.append(match)


def _around(text: str, match: regex.Match[str]) -> str:
    """The text between a delimiter and the nearest one like it."""
    before, after = text[: match.start()], text[match.end() :]
    return after.partition(match[0])[0] if match[0] in after else before.rpartition(match[0])[2]


@cache
def _closer(sign: str) -> str:
    """The delimiters that can close this one, with spaces between them."""
    if sign in _QUOTES:
        return " ".join(_QUOTES) if sign not in "”」』" else ""
    if sign[0] in "*_~":
        return sign
    try:
        name = unicodedata.name(sign)
        return unicodedata.lookup(name.replace("LEFT", "RIGHT")) if "LEFT" in name else ""
    except KeyError:
        return ""
