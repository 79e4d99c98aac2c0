"""Parquet, by Arrow: a column for each language, or Hugging Face's `translation` struct."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from attnmt.corpus.files import MAX_LINE, File, check_rows, check_size
from attnmt.corpus.formats.cells import Record
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.formats.table import layout_of_cells, read_cells
from attnmt.corpus.tally import Row
from attnmt.errors import UserError

_BATCH_ROWS = 1024


def read_parquet(file: File, hints: Hints) -> Iterator[Row]:
    """Rows are numbered from 1, and read a batch at a time."""
    import pyarrow
    import pyarrow.parquet

    with file.open() as stream:
        try:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            facts = table.metadata
            check_rows(file.name, facts.num_rows)
            groups = map(facts.row_group, range(facts.num_row_groups))
            check_size(file.name, sum(group.total_byte_size for group in groups))
            yield from _rows(file.name, table, hints)
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise UserError(f"{file.name} cannot be read as Parquet: {error}") from None


def _rows(name: str, table: Any, hints: Hints) -> Iterator[Row]:
    import pyarrow

    schema = table.schema_arrow
    at = schema.get_field_index("translation")
    is_nested = at >= 0 and pyarrow.types.is_struct(schema.field(at).type)
    labels = [x.name for x in (schema.field(at).type if is_nested else schema) if _is_text(x.type)]
    if len(labels) < 2:
        found = ", ".join(f"{field.name} ({field.type})" for field in schema)[:300]
        raise UserError(f"{name} has no two columns of text, but {found}")

    def records() -> Iterator[Record]:
        number = 0
        for batch in table.iter_batches(
            _BATCH_ROWS, columns=["translation"] if is_nested else labels
        ):
            batch = pyarrow.RecordBatch.from_struct_array(batch[0]) if is_nested else batch
            for cells in zip(*(batch[label].to_pylist() for label in labels), strict=True):
                number += 1
                if max(map(len, texts := [cell or "" for cell in cells])) > MAX_LINE:
                    fault = f"a text longer than the limit of {MAX_LINE:,} characters"
                    raise UserError(f"{name}, row {number}: {fault}")
                yield number, texts

    # The columns' names are a header if they tell the languages, and are never a pair.
    layout = layout_of_cells(name, chain([(1, labels)], ((n + 1, x) for n, x in records())), hints)
    if layout and layout.header_line == 1:
        layout = layout.without_header("their names")
    else:
        layout = layout_of_cells(name, records(), hints)
    if layout:
        yield from read_cells(name, records(), layout, hints)


def _is_text(kind: Any) -> bool:
    from pyarrow import types

    kind = kind.value_type if types.is_dictionary(kind) else kind
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))
