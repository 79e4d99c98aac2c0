"""Which column of a table holds which language."""

import re
from collections.abc import Sequence

from attnmt.common.languages import base_language, closest, named_language

# Labels that mark a column of sentences without naming its language.
_ROLES = dict.fromkeys(["source", "src", "input", "original"], "source")
_ROLES |= dict.fromkeys(["target", "tgt", "trg", "output", "translation", "translated"], "target")
_ROLES |= dict.fromkeys(["reference", "front", "back"], "text")
_FILLERS = {"text", "sentence", "sentences", "phrase", "phrases", "word", "words", "segment"}
_FILLERS |= {"language", "lang"}
_NUMBERING = {"id", "no"}  # as labels, these are seldom Indonesian and Norwegian
_IDENTIFIER = re.compile(r"[A-Za-z#_-]{0,12}\d[\d.,:/_ -]*")
# The key of a string in a program: home.title, BTN_OK, menu/open or saveAs.
_KEY = re.compile(r"(?=\S*?(\w[._:/-]\w|[a-z][A-Z]|\d))[!-~]+", re.ASCII)
_FULL_STOPS = ".?!。"
_NO_LANGUAGE = ("source", "target", "text")


def header_columns(
    cells: Sequence[str], columns: Sequence[str | None], wanted: tuple[str, ...], first: bool
) -> dict[int, str] | None:
    """The language of each column if `cells` is a header, else None.

    Short words are often language codes too (he, is, my), so below the `first` row of a table a
    header must name two of the `wanted` languages, or spell a language out.
    """
    labels = {index: column_label(cell, wanted) for index, cell in enumerate(cells)}
    named = {index: code for index, code in labels.items() if code and code not in _NO_LANGUAGE}
    if len(set(named.values())) >= 2:
        ours = {code for code in named.values() if closest(code, wanted)}
        if len(ours) >= 2 or first or any(len(cells[index]) > 6 for index in named):
            firsts = {code: index for index, code in reversed(named.items())}
            return {index: code for index, code in named.items() if firsts[code] == index}
        return None
    labelled = [index for index, code in labels.items() if code]
    if not first or len(labelled) < 2 or len(named) == len(labelled):
        return None
    roles = role_columns(cells, wanted)
    if not named and roles and sum(map(bool, columns)) == 2:
        labelled = sorted(roles)
    taken = set(map(base_language, named.values()))
    others = (code for code in columns if code and base_language(code) not in taken)
    unnamed = (index for index in labelled if index not in named)
    return dict(sorted((named | dict(zip(unnamed, others, strict=False))).items()))


def role_columns(cells: Sequence[str], wanted: tuple[str, ...]) -> tuple[int, int] | None:
    """The source's column and the target's, in a header such as `source,target` or `text,src`."""
    labels = [column_label(cell, wanted) for cell in cells]
    if not set(labels) <= {None, *_NO_LANGUAGE}:
        return None
    for source, target in (("source", "target"), ("text", "target"), ("source", "text")):
        if source in labels and target in labels:
            return labels.index(source), labels.index(target)
    return None


def may_precede_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether these rows, as wide as a header just below them, are a title and not pairs."""
    texts = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    # A title may have rows such as "Author:, Ana" and "Date, 2026-03-01".
    pairs = [row for row in texts if not re.search(r"\d|:$", "\n".join(row), re.MULTILINE)]
    return len(pairs) < 2 and not any(all(cell[-1] in _FULL_STOPS for cell in row) for row in texts)


def positional_columns(
    rows: Sequence[Sequence[str]], width: int, columns: Sequence[str | None]
) -> dict[int, str]:
    """`columns` from left to right. In a wider table, keys, labels and numbers are passed over."""
    places = list(range(width))
    if None not in columns:
        worded = [index for index in places if _holds_words(rows, index)]
        places = worded if len(worded) >= len(columns) else places
    return {index: code for index, code in zip(places, columns, strict=False) if code}


def _holds_words(rows: Sequence[Sequence[str]], index: int) -> bool:
    values = [row[index].strip() for row in rows if index < len(row) and row[index].strip()]
    if len(values) > 1 and len(set(values)) == 1 and named_language(values[0]):
        return False
    if _are_labels(values):
        return False
    has_no_spaces = all(value.isascii() and " " not in value for value in values)
    if has_no_spaces and 2 * sum(bool(_KEY.fullmatch(value)) for value in values) > len(values):
        return False
    return not all(map(_IDENTIFIER.fullmatch, values[1:] or values))


def _are_labels(values: Sequence[str]) -> bool:
    """Whether the values are a few short names, each used many times, as topics or states are."""
    names = set(values)
    return len(values) >= max(20, 5 * len(names)) and all(
        len(name.split()) <= 3 and name[-1] not in _FULL_STOPS for name in names
    )


def column_label(cell: str, wanted: tuple[str, ...]) -> str | None:
    """The language that a label such as "English (US)" or "text_en" names.

    One that only marks a column of sentences gives "source", "target" or "text".
    """
    cell = cell.strip()
    if not cell or len(cell) > 60 or (cell.lower() in _NUMBERING and cell.lower() not in wanted):
        return None
    if code := named_language(cell, wanted):
        return code
    words = re.findall(r"[^\s_/:()\[\]-]+", cell.lower())
    rest = [word for word in words if word not in _ROLES and word not in _FILLERS]
    if words and not rest:
        roles = {_ROLES.get(word, "text") for word in words} - {"text"}
        return min(roles, default="text")
    without_remark = re.sub(r"\(.*\)|\[.*\]", "", cell).strip()
    return named_language(" ".join(rest), wanted) or named_language(without_remark, wanted)
