"""From the lines of a table to its cells."""

import csv
import re
from collections.abc import Iterable, Iterator

from attnmt.corpus.tally import Skip

# The line where a record starts, then its cells, or the reason why it has none.
Record = tuple[int, list[str] | Skip]

_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t\r\n]*+)'
_RECORD = re.compile(rf"{_CELL}(?:\t{_CELL})*")
_CELLS = re.compile(rf"\t({_CELL})")
_MAX_CELL_LINES = 20


def records(lines: Iterable[str], delimiter: str, quoted: bool) -> Iterator[Record]:
    if not quoted:
        for number, line in enumerate(lines, 1):
            yield number, line.rstrip("\r\n").split(delimiter)
        return
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(recorded(), delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        start = reader.line_num + 1
        taken.clear()
        try:
            yield start, next(reader)
        except StopIteration:
            return
        except csv.Error:
            # A quote that is never closed takes the following lines with it.
            for number, line in enumerate(taken, start):
                yield number, Skip("broken quoting", [line])


def tabs_are_quoted(lines: Iterable[str], width: int) -> bool:
    """Whether a spreadsheet wrote this tab-separated file, with quoting as in CSV.

    In most such files a quotation mark is just a character of the sentence. So every mark must
    be where a spreadsheet would put it, and something must show that one did: a cell that holds a
    doubled mark, a tab or a line break; or several rows with marks around every cell, or around
    just those with a comma, as Excel has it.
    """
    shown, always, for_commas, rows, record = False, True, True, 0, ""
    for line in lines:
        if not record and '"' not in line:
            always &= "\t" not in line.strip()
            for_commas &= "," not in line
            continue
        record += line
        if record.count('"') % 2:
            if record.count("\n") > _MAX_CELL_LINES:
                return False
            continue
        text, record = record.rstrip("\r\n"), ""
        if not _RECORD.fullmatch(text):
            return False
        cells = _CELLS.findall(f"\t{text}")
        spanning = any("\n" in cell or "\t" in cell for cell in cells)
        if spanning and len(cells) != width:
            return False
        shown |= spanning or any('""' in cell[1:-1] for cell in cells)
        always &= all(cell.startswith('"') or cell.isdigit() for cell in cells if cell)
        for_commas &= all(cell.startswith('"') == ("," in cell) for cell in cells)
        rows += 1
    return not record and (shown or (rows >= 3 and (always or for_commas)))
