"""Token ids on disk: all sentences end to end, and their lengths. Memory-mapped when read."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from attnmt.text.symbols import PAD

_DTYPE = np.dtype("<i4")


def pack(ids: list[int]) -> bytes:
    """Token ids as they are stored."""
    return struct.pack(f"<{len(ids)}i", *ids)


def pack_ids(name: str, rows: Sequence[bytes]) -> list[tuple[str, bytes]]:
    """What to append to each of the two files that `Ids` reads, for these packed sentences."""
    lengths = pack([len(row) // _DTYPE.itemsize for row in rows])
    return [(f"{name}.ids", b"".join(rows)), (f"{name}.lengths", lengths)]


class Ids:
    """The sentences of one side of one split, which must not be empty."""

    def __init__(self, stem: Path) -> None:
        self.lengths = np.fromfile(f"{stem}.lengths", _DTYPE)
        self._starts = np.cumsum(self.lengths, dtype=np.int64) - self.lengths
        self._ids = np.memmap(f"{stem}.ids", _DTYPE, mode="r")

    def joined(self, rows: np.ndarray) -> np.ndarray:
        """The tokens of these sentences, end to end."""
        ends = np.cumsum(self.lengths[rows])
        places = np.repeat(self._starts[rows] - ends + self.lengths[rows], self.lengths[rows])
        return np.asarray(self._ids[places + np.arange(len(places))])

    def padded(self, rows: np.ndarray) -> np.ndarray:
        """[rows, longest of them], padded at the end."""
        columns = np.arange(self.lengths[rows].max())
        mask = columns < self.lengths[rows, None]
        places = np.where(mask, self._starts[rows, None] + columns, 0)
        return np.where(mask, self._ids[places], PAD).astype(np.int64)
