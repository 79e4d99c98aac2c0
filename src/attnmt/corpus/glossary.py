"""Reads a glossary as people type it or spreadsheets save it."""

import io
from pathlib import Path

from attnmt.common.languages import base_language
from attnmt.common.pairs import Directions
from attnmt.corpus.formats.cells import records
from attnmt.corpus.formats.header import column_label
from attnmt.corpus.language_check import Evidence
from attnmt.corpus.tally import Skip
from attnmt.errors import UserError
from attnmt.fileformats.known import HEAD_BYTES, identify

Row = tuple[int, list[str]]

_HEADER_WITHIN = 5


def read_glossary(path: Path, directions: Directions) -> dict[str, str]:
    """Rows of source term and target term, split by a tab, a semicolon or a comma.

    A header says which columns those are, and then other columns and a title are left out. Unless
    it names their languages, terms that contradict all of the `directions` are refused.
    """
    rows = _rows(path)
    used = sorted({at for _, cells in rows for at, cell in enumerate(cells) if cell})
    columns, known, is_labelled = used[:2], set(used[:2]), False
    for place, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
        # Only a title may stand above a header: `es,en` further down is a term.
        if named := _header(cells, directions):
            columns, rows = named, rows[place + 1 :]
            is_labelled = not {"source", "target"} <= set(_labels(cells, directions))
            known = {at for at, cell in enumerate(cells) if cell}
            break
        if sum(map(bool, cells)) > 1:
            break

    terms: dict[str, str] = {}
    for line, cells in rows:
        filled = {at for at, cell in enumerate(cells) if cell}
        if len(filled.intersection(columns)) < 2 or not filled <= known:
            raise UserError(
                f"{path}, line {line}: expected a source term and a target term. "
                "A title or further columns need a header that names the languages"
            )
        source, target = (cells[at] for at in columns)
        if terms.setdefault(source, target) != target:
            raise UserError(f"{path}, line {line}: {source!r} is already {terms[source]!r}")
    if not terms:
        raise UserError(f"{path} holds no terms")
    if not is_labelled:
        _check_languages(path, terms, directions)
    return terms


def _check_languages(path: Path, terms: dict[str, str], directions: Directions) -> None:
    evidence = Evidence(terms.items())
    faults = [evidence.contradiction(*direction) for direction in directions]
    if all(faults) and (fault := faults[0]):
        source, target = directions[0]
        raise UserError(
            f"{path}: {fault.finding}. The model needs {source} terms, then {target} ones. Swap "
            f"the columns, or name their languages in a first row, such as {target},{source}"
        )


def _rows(path: Path) -> list[Row]:
    """Each row's line and cells, without empty rows, comments or Excel's `sep=` line."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        if (found := identify(path.name, error.object[:HEAD_BYTES])) and found.key != "csv":
            raise UserError(f"{path} is {found.what}: save the glossary as CSV, in UTF-8") from None
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}, is not UTF-8: save the glossary as UTF-8") from None
    delimiter = "\t" if "\t" in text else max(";,", key=text.count)
    rows = []
    for line, cells in records(io.StringIO(text), delimiter, quoted=True):
        if isinstance(cells, Skip):
            raise UserError(f"{path}, line {line}: {cells.reason}")
        rows.append((line, [cell.strip() for cell in cells]))
    return [row for row in rows if any(row[1]) and not row[1][0].startswith(("# ", "sep="))]


def _header(cells: list[str], directions: Directions) -> list[int] | None:
    """The source's column and the target's, if the cells name both."""
    found = _labels(cells, directions)
    for labels in (["source", "target"], *([*map(base_language, pair)] for pair in directions)):
        if set(labels) <= set(found):
            return [found.index(label) for label in labels]
    return None


def _labels(cells: list[str], directions: Directions) -> list[str | None]:
    locales = tuple(code for direction in directions for code in direction)
    names = [column_label(cell.lower().removesuffix("term"), locales) for cell in cells]
    return [name and base_language(name) for name in names]
