"""A batch of sentences while it is decoded: all that a search knows of the network."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from attnmt.decoding.engine import Array, Engine
from attnmt.text.symbols import END, PAD

# Vector kernels sum whole blocks in one order and a remainder in another. Attention always runs
# over whole blocks, so a longer neighbour adds only blocks of zeros, which change no bit.
_MEMORY_MULTIPLE = 16
# Fewer sentences than this gain less from a narrower memory than a batch of their own costs.
_WORTH_A_BATCH = 40


class Hypothesis(NamedTuple):
    """`tokens` ends in END unless the length limit `cut` it short; `log_prob` is their sum."""

    tokens: list[int]
    log_prob: float

    @property
    def cut(self) -> bool:
        return self.tokens[-1] != END


def batches(sources: Sequence[list[int]], tokens: int) -> Iterator[list[int]]:
    """The sources' indices, in groups of similar length that fit in `tokens`."""
    rows: list[int] = []
    width = 0
    for index in sorted(range(len(sources)), key=lambda index: len(sources[index])):
        length = len(sources[index])
        if rows and (
            (length > width and len(rows) >= _WORTH_A_BATCH) or len(rows) * length >= tokens
        ):
            yield rows
            rows = []
        rows.append(index)
        width = length + -length % _MEMORY_MULTIPLE
    if rows:
        yield rows


def pad(rows: Sequence[list[int]]) -> np.ndarray:
    lengths = np.fromiter(map(len, rows), np.int64)
    padded = np.full((len(rows), lengths.max()), PAD)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return padded


class Batch:
    """Starts with one hypothesis per sentence. `sentences[n]` is hypothesis n's, in order."""

    def __init__(self, engine: Engine, sources: Sequence[list[int]], seats: int = 1) -> None:
        self.engine, self._width = engine, seats
        source = pad(sources)
        padding = np.full((len(source), -source.shape[1] % _MEMORY_MULTIPLE), PAD)
        self._memory, self._state = engine.start(source, padding)
        self.sentences = np.arange(len(source))
        self._remembered = self.sentences
        self._seat(0)

    def _seat(self, ranks: np.ndarray | int) -> None:
        """`ranks`: each hypothesis's place among its sentence's."""
        self._seats = self._remembered.searchsorted(self.sentences) * self._width + ranks
        self._grid = np.zeros((len(self._remembered), self._width), np.int64)
        self._grid.flat[self._seats] = np.arange(len(self._seats))

    def step(self, tokens: np.ndarray) -> Array:
        """Feed each hypothesis a token, and get logits [N, V]."""
        logits, self._state, self._weights = self.engine.step(
            tokens, self._memory, self._state, self._grid, self._seats
        )
        return logits

    def attention(self) -> np.ndarray:
        """[N, S]: the last step's weights, as the mean over heads."""
        weights = self.engine.numpy(self._weights).mean(1)
        return weights.reshape(-1, weights.shape[2])[self._seats]

    def keep(self, hypotheses: np.ndarray) -> None:
        """Go on with these hypotheses alone, some perhaps several times."""
        self.sentences = self.sentences[hypotheses]
        self._state = tuple(part[hypotheses] for part in self._state)
        ranks = np.arange(len(hypotheses)) - self.sentences.searchsorted(self.sentences)
        alive = self.sentences[ranks == 0]
        # Copying the memory costs about as much as reading it, so it waits until that pays.
        if len(alive) < 0.7 * len(self._remembered):
            rows = self._remembered.searchsorted(alive)
            self._memory = tuple(part[rows] for part in self._memory)
            self._remembered = alive
        self._seat(ranks)
