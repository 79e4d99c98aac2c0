"""Finds what must come through to the letter: numbers, codes, links, addresses and emoji."""

import re
from collections.abc import Iterable

import regex

# U+2581 is SentencePiece's space and \p{Co} holds the placeholders, so typed ones are spans too.
EMOJI = (
    r"(?:[\d#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{So}\p{Co}\p{Emoji_Modifier}]"
    r"[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+)"
)
_PATH = r"(?:[^\s<>\"“”«»()。，、！？]|\([^\s()]*+\))*(?:[\w/=#%~+@$*&-]|\([^\s()]*+\))"
_LINK = rf"(?i:[a-z][a-z+]{{1,9}}://|www\.|mailto:){_PATH}"
_ADDRESS = r"[\p{Cased}\d][\p{Cased}\d._%+'-]{0,63}@[\p{Cased}\d-]++(?:\.[\p{Cased}\d-]++)++"
# One letter before a short ending is an abbreviation (p.ej.), unless a path follows (t.co/a).
_FIRST_LABEL = r"[A-Za-z\d](?:[\w-]{1,63}+|(?=\.\w{3}|\.\w\w/))"
_HOST_OR_FILE = rf"{_FIRST_LABEL}(?:\.(?:[a-z][a-z\d-]++|[A-Z]{{3,4}}+))++(?!\w)(?:[:/]{_PATH}|/)?"
_HANDLE = r"[@#]\w++"
_TEMPLATE = r"\{\{?[\w.]*+\}\}?|%[sd]\b"
_PART = r"[\p{Cased}\d]"
_CODE = (
    rf"(?=(?:{_PART}{{1,64}}+[-/]){{0,8}}\p{{Cased}}{{0,64}}+[\d_])"
    rf"[\p{{Cased}}\d_]++(?:(?:[-/]|[.,:'+](?=\d))[\p{{Cased}}\d_]++)*+"
)
_AMOUNT = rf"(?:\(\+?\d++\) ?(?=\d))?[-+−]?\p{{Sc}}?{_CODE}(?: ?[%‰\p{{Sc}}]|°[CF]?)?"
_STARTS_A_WORD = r"(?<![\p{Cased}\d_])"
_ONE = (
    rf"(?:{EMOJI}|{_TEMPLATE}|[\p{{Sc}}\p{{No}}](?!\d)|{_STARTS_A_WORD}"
    rf"(?:{_LINK}|{_ADDRESS}|{_HOST_OR_FILE}|{_HANDLE}|{_AMOUNT})|\p{{Sc}})"
)
# Neighbours are one span, so that the groups of a telephone number keep their order.
_SPAN = regex.compile(rf"{_ONE}(?: ?{_ONE})*+")
_NEEDS_A_LOOK = re.compile(r"[^\w\s,.!?¿¡'\"-]|[\d_²³¹¼-¾⁰-₉⅐-⅟]|\.\w")
_NUMBER = regex.compile(r"[\P{L}--[\p{So}\p{Co}]]*\d[\P{L}--[\p{So}\p{Co}]]*", regex.V1)
NUMBER_WITH_ENDING = re.compile(r"(\d+)(\D+)")


def find_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each span, in order."""
    if not _NEEDS_A_LOOK.search(text):
        return []
    return [match.span() for match in _SPAN.finditer(text)]


def inside(ranges: Iterable[tuple[int, int]]) -> set[int]:
    """The positions at which a cut would split one of these."""
    return {at for start, end in ranges for at in range(start + 1, end)}


def shape(span: str) -> str:
    """What the model sees of a span: enough to tell a time from a year, and one from many."""
    if span == "1":
        return span
    if len(span) <= 8 and _NUMBER.fullmatch(span):
        return re.sub(r"\d", "0", span)
    return "@"
