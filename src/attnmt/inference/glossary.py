"""Terms that must be translated one way."""

import csv
import io
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import regex

from attnmt.errors import UserError
from attnmt.folding import strip_accents
from attnmt.inference.words import UNSPACED
from attnmt.languages import base_language, named_language
from attnmt.text.lexicon import Lexicon
from attnmt.text.slots import Term
from attnmt.text.spans import find_spans, inside

# A word, or one character where no space ends a term: Korean joins its particles to the noun.
_IN_A_WORD = rf"[[\p{{L}}\p{{M}}\d]--[{UNSPACED}\p{{Hangul}}]]"
_UNIT = regex.compile(rf"{_IN_A_WORD}+|\S", regex.V1)


class Glossary:
    """Finds terms as whole words, longest first, in any case, and with accents left out."""

    def __init__(self, terms: Mapping[str, str], lexicon: Lexicon) -> None:
        self._usual = lexicon.usual
        self._targets: dict[tuple[str, ...], str] = {}
        for source, target in terms.items():
            source, target = (unicodedata.normalize("NFC", x).strip() for x in (source, target))
            if not source or not target:
                raise UserError(f"glossary: {source!r} -> {target!r} has an empty side")
            key = tuple(map(self._key, _UNIT.findall(source)))
            if self._targets.setdefault(key, target).lower() != target.lower():
                raise UserError(f"glossary: {source!r} is {self._targets[key]!r} and {target!r}")
        for key, target in list(self._targets.items()):
            self._targets.setdefault(tuple(map(self._bare, key)), target)
        self._sizes = sorted({len(key) for key in self._targets}, reverse=True)
        self._firsts = {key[0] for key in self._targets}

    def _key(self, unit: str) -> str:
        return self._usual.get(unit.lower(), unit).lower()

    def _bare(self, unit: str) -> str:
        """Without its accents, unless the corpus knows that spelling, and so `_key` settles it."""
        return unit if strip_accents(unit) in self._usual else strip_accents(unit)

    def find(self, text: str) -> list[Term]:
        units = list(_UNIT.finditer(text))
        keys = tuple(self._key(unit[0]) for unit in units)
        terms: list[Term] = []
        for at, key in enumerate(keys):
            if key not in self._firsts or (terms and units[at].start() < terms[-1].end):
                continue
            for size in self._sizes:
                if at + size <= len(keys) and (target := self._targets.get(keys[at : at + size])):
                    terms.append(Term(units[at].start(), units[at + size - 1].end(), target))
                    break
        # A word inside a link or a code is not that word.
        within = inside(find_spans(text) if terms else [])
        return [term for term in terms if within.isdisjoint((term.start, term.end))]


def read_glossary(path: Path, directions: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Rows of source term and target term, split by a tab, a semicolon or a comma.

    A header is no term, though `es,en` could be one. It may put the target's column first.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}, is not UTF-8: save the glossary as UTF-8") from None
    delimiter = "\t" if "\t" in text else max(";,", key=text.count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    terms: dict[str, str] = {}
    order = 0
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if not any(cells) or cells[0].startswith("# "):
                continue
            if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
                raise csv.Error("expected a source term and a target term")
            if not order and (order := _header_order(cells[:2], directions)):
                continue
            order = order or 1
            source, target = cells[:2][::order]
            if terms.setdefault(source, target) != target:
                raise csv.Error(f"{source!r} is already {terms[source]!r}")
    except csv.Error as error:
        raise UserError(f"{path}, line {rows.line_num}: {error}") from None
    return terms


def _header_order(cells: list[str], directions: Sequence[tuple[str, str]]) -> int:
    """1 if the cells name a source and a target, -1 if the reverse, and 0 if they are a term."""
    readers = tuple(code for direction in directions for code in direction)
    names = [cell.lower().removesuffix("term").strip(" _") for cell in cells]
    found = [base_language(named_language(name, readers) or name) for name in names]
    headers = [["source", "target"], *([*map(base_language, pair)] for pair in directions)]
    return 1 if found in headers else -1 if found[::-1] in headers else 0
