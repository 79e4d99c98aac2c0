"""Tables, as TSV, CSV or cells: working out the layout from its first rows, then reading it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from attnmt.common.languages import closest
from attnmt.corpus.files import File
from attnmt.corpus.formats.cells import Record, records, tabs_are_quoted
from attnmt.corpus.formats.header import (
    column_label,
    header_columns,
    may_precede_header,
    positional_columns,
    role_columns,
)
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.language_check import Evidence
from attnmt.corpus.tally import Row, Skip
from attnmt.errors import UserError

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
SAMPLE_LINES = 500
HEADER_WITHIN = 12
SETTING = "the setting"


@dataclass(frozen=True)
class Layout:
    delimiter: str  # empty for cells that are given as such
    width: int  # the cells of a usual row
    filled: int  # the same, up to the last one that is in use
    regular: float  # the share of rows that have this width
    languages: dict[int, str]
    header_line: int  # 0 if there is none
    basis: str  # what the languages go by
    roles: tuple[int, int] | None  # the columns that a header calls source and target

    def without_header(self, basis: str) -> Layout:
        """The same, for rows that come without the header that it was found with."""
        return replace(self, header_line=0, basis=self.basis if self.basis == SETTING else basis)


def read_table(file: File, hints: Hints) -> Iterator[Row]:
    layout = choose_layout(file, hints.columns, hints.wanted)
    quoted = layout.delimiter != "\t" or tabs_are_quoted(file.lines(), layout.width)
    yield from read_cells(file.name, records(file.lines(), layout.delimiter, quoted), layout, hints)


def layout_of_cells(name: str, found: Iterable[Record], hints: Hints) -> Layout | None:
    """The layout of a sheet's rows, or None if no row has two cells."""
    sample = list(islice(found, SAMPLE_LINES))
    layout = _layout(sample, "", hints.columns, hints.wanted)
    return layout and _follow_roles(name, sample, layout, hints.wanted)


def read_cells(name: str, found: Iterable[Record], layout: Layout, hints: Hints) -> Iterator[Row]:
    is_short = len(layout.languages) < sum(map(bool, hints.columns))
    if is_short and layout.basis == SETTING and not layout.header_line:
        raise UserError(f"{name} has {layout.filled} columns, too few for {list(hints.columns)}")
    hints.notes.append(f"{name}: {_describe(layout)}")
    if layout.basis == SETTING:
        hints.assumed.update(layout.languages.values())
    header = None
    for line, cells in found:
        if isinstance(cells, Skip):
            yield line, cells
        elif not (filled := _filled(cells)):
            yield line, "empty row"
        elif line < layout.header_line:
            yield line, Skip("above the header", cells[:filled])
        elif line == layout.header_line or cells == header:
            header = cells
            yield line, Skip("header", cells[:filled])
        elif len(cells) == 1:
            yield line, Skip("one column", cells[:filled])
        elif filled > layout.filled and len(cells) != layout.width:
            yield line, Skip("too many columns", cells[:filled])
        else:
            cells += [""] * (layout.filled - len(cells))
            yield line, {code: cells[index] for index, code in layout.languages.items()}


def is_table(file: File, wanted: tuple[str, ...]) -> bool:
    return bool(_possible_layouts(file, wanted, wanted))


def choose_layout(file: File, columns: Sequence[str | None], wanted: tuple[str, ...]) -> Layout:
    layouts = _possible_layouts(file, columns, wanted)
    if not layouts and not any(map(str.strip, file.lines())):
        raise UserError(f"{file.name} is empty")
    if not layouts:
        raise UserError(
            f"{file.name} is not a table: its rows do not split into columns at tabs, commas or "
            "semicolons. If it holds one language, list its parallel file with it"
        )
    best = max(layouts, key=lambda x: (x.header_line > 0, x.delimiter == "\t", x.regular))
    return _follow_roles(file.name, _sample(file.lines(), best.delimiter), best, wanted)


def _sample(lines: Iterable[str], delimiter: str) -> list[Record]:
    return list(records(islice(lines, SAMPLE_LINES), delimiter, quoted=delimiter != "\t"))


def _follow_roles(
    name: str, sample: list[Record], layout: Layout, wanted: tuple[str, ...]
) -> Layout:
    """Where a header's `source` and `target` disagree with `columns`, the text decides."""
    if not layout.roles or set(layout.roles) != set(layout.languages):
        return layout
    by_setting = [layout.languages[index] for index in layout.roles]
    # Of several directions, this file may hold any.
    ours = [code for code in wanted if closest(code, by_setting)]
    by_header = ours if len(ours) == 2 else list(wanted[:2])
    if [closest(code, by_setting) for code in by_header] == by_setting:
        return layout
    evidence = Evidence(
        [cells[index] for index in layout.roles]
        for line, cells in sample
        if line > layout.header_line and isinstance(cells, list) and len(cells) > max(layout.roles)
    )
    languages = dict(zip(layout.roles, by_header, strict=True))
    if evidence.favour(by_header, by_setting):
        return replace(layout, languages=languages, basis="the header and the text")
    if evidence.favour(by_setting, by_header):
        return layout
    raise UserError(
        f"{name}: by its header, the source column is {by_header[0]}; by corpus.columns, it "
        f"is {by_setting[0]}; and the text does not tell. If the header is right, set "
        f"corpus.columns=[{','.join(code for _, code in sorted(languages.items()))}] (--columns "
        "for a command). If not, write the languages' codes in the header"
    )


def _possible_layouts(
    file: File, columns: Sequence[str | None], wanted: tuple[str, ...]
) -> list[Layout]:
    sample = list(islice(file.lines(), SAMPLE_LINES))
    suffix = file.inner_name.suffix.lower()
    layouts = []
    for delimiter in DELIMITERS:
        if not (layout := _layout(_sample(sample, delimiter), delimiter, columns, wanted)):
            continue
        if layout.header_line or (suffix == ".tsv" if delimiter == "\t" else suffix == ".csv"):
            likely = layout.regular >= 0.3
        elif delimiter == "\t":
            likely = layout.regular > 0.5
        else:
            # Plain sentences hold commas too, with a space after them, but not the same number.
            bare = delimiter != "," or any(re.search(r",[^\s\d]", line) for line in sample)
            likely = bare and layout.regular >= 0.9
        if likely:
            layouts.append(layout)
    return layouts


def _layout(
    found: list[Record], delimiter: str, columns: Sequence[str | None], wanted: tuple[str, ...]
) -> Layout | None:
    """How a sample looks that was split at `delimiter`."""
    rows = [(line, cells) for line, cells in found if isinstance(cells, list) and _filled(cells)]
    wide = [(line, cells) for line, cells in rows if _filled(cells) > 1]
    if not wide:
        return None
    header_line, languages, basis, roles = 0, None, SETTING, None
    for place, (line, cells) in enumerate(wide[:HEADER_WITHIN]):
        labels = [cell.strip('"') for cell in cells]
        if named := header_columns(labels, columns, wanted, first=place == 0):
            if _repeats_codes(cells, named, [row for _, row in wide[place + 1 :]]):
                break
            alike = [row for _, row in wide[:place] if _filled(row) == _filled(cells)]
            if place and wide[place - 1][0] == line - 1 and not may_precede_header(alike):
                break
            header_line, languages, filled = line, named, _filled(cells)
            roles = role_columns(labels, wanted)
            if any(column_label(label, wanted) in named.values() for label in labels):
                basis = f"the header on line {line}"
            break
    body = [cells for line, cells in rows if line > header_line]
    usual = [cells for line, cells in wide if line > header_line] or [wide[-1][1]]
    width = _commonest([len(cells) for cells in usual])
    if not languages:
        filled = _commonest([_filled(cells) for cells in usual])
        languages = positional_columns(usual, filled, columns)
    fitting = sum(len(cells) == width or 1 < _filled(cells) <= filled for cells in body)
    regular = fitting / len(body) if body else 1
    return Layout(delimiter, width, filled, regular, languages, header_line, basis, roles)


def _repeats_codes(cells: list[str], named: dict[int, str], below: list[list[str]]) -> bool:
    """Whether the labels are data: in some exports, every row begins with its language codes."""
    same = [row for row in below if all(row[at : at + 1] == [cells[at]] for at in named)]
    return any(row != cells for row in same) and 2 * len(same) > len(below)


def _filled(cells: list[str]) -> int:
    """How many cells there are, without empty ones or manythings' attribution at the end."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count - (count > 2 and cells[count - 1].startswith("CC-BY"))


def _commonest(widths: list[int]) -> int:
    return Counter(sorted(widths)).most_common(1)[0][0]


def _describe(layout: Layout) -> str:
    names = ", ".join(layout.languages.get(index, "(ignored)") for index in range(layout.filled))
    split = f"split at {DELIMITERS[layout.delimiter]}; " if layout.delimiter else ""
    return f"{split}columns {names}, going by {layout.basis}"
