"""A corpus as pandas tables with one pair a row, a chunk at a time.

A chunk's columns are those of `Pair`; the `file` and `line` that the pair came from; `direction`,
which numbers its two languages; and each side's size, as `source_bytes` and `source_characters`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from attnmt.common.folding import sentence_hashes
from attnmt.common.pairs import Directions, Pair
from attnmt.common.processes import Pool, usable_cores
from attnmt.corpus.spool import Spool

SIDES = ("source", "target")
CHUNK_ROWS, _CHUNK_CHARACTERS = 20_000, 5_000_000
# Less text than this is done before a worker process has started.
_PARALLEL_BYTES = 10_000_000
_MAX_PROCESSES = 6


@dataclass(frozen=True)
class Selection:
    """The rows of a spool of pairs `where` a mask is true."""

    spool: Spool
    where: np.ndarray

    @classmethod
    def of_all(cls, spool: Spool) -> Selection:
        return cls(spool, np.ones(len(spool), bool))

    def __len__(self) -> int:
        return int(self.where.sum())

    def chunks(self, *names: str) -> Iterator[pd.DataFrame]:
        return self.spool.chunks(*names, where=self.where)

    def column(self, name: str) -> np.ndarray:
        return self.spool.column(name)[self.where]

    def rows(self, *names: str) -> Iterator[tuple]:
        """Each row's values in these columns."""
        for chunk in self.chunks(*names):
            yield from rows_of(chunk, *names)


def to_chunks(
    rows: Iterable[tuple[str, int, Pair]], directions: Directions
) -> Iterator[pd.DataFrame]:
    """The tables of some (file, line, pair) rows."""
    some, characters = [], 0
    for row in rows:
        some.append(row)
        characters += len(row[2].source) + len(row[2].target)
        if len(some) == CHUNK_ROWS or characters > _CHUNK_CHARACTERS:
            yield _to_frame(some, directions)
            some, characters = [], 0
    if some:
        yield _to_frame(some, directions)


def with_texts(frame: pd.DataFrame, sources: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
    """The table with these sentences, and their sizes."""
    columns = {}
    for side, texts in zip(SIDES, (sources, targets), strict=True):
        columns[side] = pd.array(texts, dtype="str")
        columns[f"{side}_bytes"] = np.fromiter(map(len, map(str.encode, texts)), np.int32)
        columns[f"{side}_characters"] = np.fromiter(map(len, texts), np.int32)
    return frame.assign(**columns)


def with_hashes(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with each side's sentence hash, as `source_hash` and `target_hash`."""
    return frame.assign(**{f"{side}_hash": sentence_hashes(frame[side].tolist()) for side in SIDES})


def rows_of(frame: pd.DataFrame, *names: str) -> Iterator[tuple]:
    return zip(*(frame[name].tolist() for name in names), strict=True)


def map_chunks[R](function: Callable[[pd.DataFrame], R], pairs: Spool) -> Iterator[R]:
    """The `function` of each chunk, in order, on several cores if there is much text."""
    if sum(pairs.column(f"{side}_bytes").sum() for side in SIDES) >= _PARALLEL_BYTES:
        _pool().start()
    return _pool().map(partial(_without_state, function), pairs.chunks())


def _to_frame(rows: Sequence[tuple[str, int, Pair]], directions: Directions) -> pd.DataFrame:
    files, lines, pairs = zip(*rows, strict=True)
    sources, targets, *languages = zip(*pairs, strict=True)
    numbers = {direction: number for number, direction in enumerate(directions)}
    columns = {
        "file": pd.Series(files, dtype=object),  # shared, not copied
        "line": np.array(lines, np.int64),
        "direction": np.array([numbers[two] for two in zip(*languages, strict=True)], np.int16),
        "source_lang": pd.array(languages[0], dtype="str"),
        "target_lang": pd.array(languages[1], dtype="str"),
    }
    return with_texts(pd.DataFrame(columns), sources, targets)


@cache
def _pool() -> Pool[object]:
    return Pool(None, object, min(usable_cores(), _MAX_PROCESSES))


def _without_state[T, R](function: Callable[[T], R], _: object, item: T) -> R:
    return function(item)
