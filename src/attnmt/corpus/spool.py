"""A table that is kept on disk, so that a corpus need not fit in memory."""

import os
import pickle
import weakref
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd


class Spool:
    """Data frames with the same columns, end to end in a temporary file in `folder`.

    Each column of each chunk is stored by itself, so reading numbers reads no text. The file has
    no name, and so is gone however the process ends.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._file.close)
        self._chunks: list[tuple[pd.RangeIndex, dict[str, int]]] = []  # rows, and columns' offsets

    def __len__(self) -> int:
        return self._chunks[-1][0].stop if self._chunks else 0

    @property
    def names(self) -> list[str]:
        return list(self._chunks[0][1])

    def append(self, chunk: pd.DataFrame) -> None:
        offsets = {}
        for name in chunk:
            offsets[name] = self._file.seek(0, os.SEEK_END)
            pickle.dump(chunk[name].reset_index(drop=True), self._file)
        self._chunks.append((pd.RangeIndex(len(self), len(self) + len(chunk)), offsets))

    def chunks(self, *names: str, where: np.ndarray | None = None) -> Iterator[pd.DataFrame]:
        """These columns, or all, of the rows `where` a mask is true, indexed by their positions."""
        for rows, offsets in self._chunks:
            chosen = None if where is None else where[rows.start : rows.stop]
            if chosen is None or chosen.any():
                columns = {name: self._read(offsets[name]) for name in names or offsets}
                chunk = pd.DataFrame(columns, copy=False).set_axis(rows)
                yield chunk if chosen is None else chunk[chosen]

    def column(self, name: str) -> np.ndarray:
        """A whole column of numbers, in memory."""
        return np.concatenate([self._read(offsets[name]) for _, offsets in self._chunks])

    def _read(self, offset: int) -> pd.Series:
        self._file.seek(offset)
        return pickle.load(self._file)
