"""Excel and OpenDocument workbooks, by calamine. A sheet is read as any table is."""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from attnmt.corpus.files import MAX_MEMBERS, File, check_fits_in_memory
from attnmt.corpus.formats.cells import Record
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.formats.table import SETTING, layout_of_cells, read_cells
from attnmt.corpus.tally import Row
from attnmt.errors import UserError
from attnmt.fileformats.archives import archive_faults, checked_members


def read_workbook(file: File, hints: Hints) -> Iterator[Row]:
    """Read each visible sheet whose header names languages or, if none does, the first table."""
    import python_calamine as calamine

    file.check_fits_in_memory()
    with file.open() as stream:
        data = io.BytesIO(stream.read())
    if data.getvalue().startswith(b"PK"):
        with archive_faults(file.name), zipfile.ZipFile(data) as archive:
            members = checked_members(file.name, archive, MAX_MEMBERS)
        check_fits_in_memory(file.name, sum(member.file_size for member in members))
        data.seek(0)
    try:
        book = calamine.CalamineWorkbook.from_filelike(data)
        sheets = [
            each.name
            for each in book.sheets_metadata
            if each.typ == calamine.SheetTypeEnum.WorkSheet
            and each.visible == calamine.SheetVisibleEnum.Visible
        ]
        first, has_read = None, False
        for sheet in sheets:
            name = f"{file.name}, sheet {sheet}"
            records = partial(_records, book.get_sheet_by_name(sheet, load_merged_cells=False))
            layout = layout_of_cells(name, records(), hints)
            if layout and layout.basis != SETTING:
                has_read = True
                yield from read_cells(name, records(), layout, hints)
            elif layout and not first:
                first = name, records(), layout
            elif layout:
                hints.notes.append(f"{name}: passed over, as no header names its languages")
    except calamine.PasswordError:
        raise UserError(f"{file.name} is protected by a password: save it without") from None
    except calamine.CalamineError as error:
        raise UserError(f"{file.name} cannot be read as a workbook: {error}") from None
    if first and has_read:
        hints.notes.append(f"{first[0]}: passed over, as no header names its languages")
    elif first:
        yield from read_cells(*first, hints)
    elif not has_read:
        raise UserError(f"{file.name} has no sheet with two columns of text")


def _records(sheet: Any) -> Iterator[Record]:
    """The rows by their numbers in the sheet. Empty columns at its left are left out."""
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        yield number, list(map(_text, row))


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
