"""A corpus in memory: a pandas table with one pair a row.

Its columns are those of `Pair`, then the `file` and `line` that the pair came from, then each
side's sentence hash and size in bytes. Text goes in and out in chunks, since Python's strings take
several times the memory of pandas' own.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from attnmt.common.folding import sentence_hashes
from attnmt.common.pairs import Pair
from attnmt.common.processes import Pool, usable_cores

SIDES = ("source", "target")
DIRECTION = ["source_lang", "target_lang"]
CHUNK_ROWS = 20_000
_PARALLEL_ROWS, _MAX_PROCESSES = 150_000, 8


def to_frame(rows: Sequence[tuple[str, int, Pair]]) -> pd.DataFrame:
    """The table of some (file, line, pair) rows."""
    frame = pd.DataFrame([pair for _, _, pair in rows], columns=list(Pair._fields), dtype="str")
    frame["file"] = pd.Series([row[0] for row in rows], dtype=object)  # shared, not copied
    frame["line"] = np.array([row[1] for row in rows], np.int64)
    for place, side in enumerate(SIDES):
        texts = [pair[place] for _, _, pair in rows]
        frame[f"{side}_hash"] = sentence_hashes(texts)
        frame[f"{side}_bytes"] = np.array([len(text.encode()) for text in texts], np.int32)
    return frame


def column_values(column: pd.Series, rows: np.ndarray | None = None) -> Iterator[Any]:
    """A column's values in these `rows`, which are positions in rising order, or in all."""
    return chain.from_iterable(_chunks(column, rows))


def map_chunks[R](
    function: Callable[[list[str]], R], column: pd.Series, rows: np.ndarray | None = None
) -> Iterator[R]:
    """The `function` of each CHUNK_ROWS of `column_values`, on several cores if they are many."""
    if len(column if rows is None else rows) >= _PARALLEL_ROWS:
        _pool().start()
    return _pool().map(partial(_without_state, function), _chunks(column, rows))


def pairs_of(frame: pd.DataFrame) -> Iterator[tuple[str, str, str, str]]:
    yield from zip(*(column_values(frame[column]) for column in Pair._fields), strict=True)


def _chunks(column: pd.Series, rows: np.ndarray | None) -> Iterator[list[Any]]:
    rows = np.arange(len(column)) if rows is None else rows
    for start in range(0, len(rows), CHUNK_ROWS):
        chunk = rows[start : start + CHUNK_ROWS]
        # Taking rows from the whole column would first copy it into one piece.
        yield column.iloc[chunk[0] : chunk[-1] + 1].iloc[chunk - chunk[0]].tolist()


@cache
def _pool() -> Pool[object]:
    return Pool(None, object, min(usable_cores(), _MAX_PROCESSES))


def _without_state[T, R](function: Callable[[T], R], _: object, item: T) -> R:
    return function(item)
