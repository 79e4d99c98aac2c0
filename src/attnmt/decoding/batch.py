"""Groups sentences into batches, and tracks a batch's hypotheses while a search decodes it.

B: sentences, S: source tokens, K: the beam's width, N: hypotheses, V: target vocabulary.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from attnmt.decoding.engine import Engine
from attnmt.errors import UserError
from attnmt.model.protocol import Array, BeamLayout
from attnmt.text.symbols import END, PAD

# Vector kernels sum whole blocks in one order and a remainder in another. Attention always runs
# over whole blocks, so a longer neighbour adds only blocks of zeros, which change no bit.
_MEMORY_MULTIPLE = 16
# Fewer sentences than this gain less from a narrower memory than a batch of their own costs.
_MIN_BATCH_SENTENCES = 40
# However short a sentence is, its logits take as much memory as these many tokens do.
_LEAST_COST = 6


class Hypothesis(NamedTuple):
    """A translation's tokens, and the sum of their log-probabilities.

    `tokens` ends in END unless the length limit `cut` it short.
    """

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
            (length > width and len(rows) >= _MIN_BATCH_SENTENCES)
            or len(rows) * max(length, _LEAST_COST) >= tokens
        ):
            yield rows
            rows = []
        rows.append(index)
        width = length + -length % _MEMORY_MULTIPLE
    if rows:
        yield rows


def pad(rows: Sequence[list[int]]) -> np.ndarray:
    """Rows of tokens as one array [B, longest], filled with PAD."""
    lengths = np.fromiter(map(len, rows), np.int64)
    padded = np.full((len(rows), lengths.max()), PAD)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return padded


class DecodingBatch:
    """The hypotheses of a batch, with the memory and the decoder state that they need.

    A search sees a grid [B, K] of slots, K for each of the `sentences` [B], and starts with the
    first slot of each. The network runs on N of them: `slots` [N] are their places in the grid.
    Which slots are alive is known only on the device. So between two synchronisations the network
    runs on all, and the search must ignore what the dead ones give.
    """

    def __init__(self, engine: Engine, sources: Sequence[list[int]], beam_width: int = 1) -> None:
        self.engine, self._width, self._steps = engine, beam_width, 0
        source = pad(sources)
        padding = np.full((len(source), -source.shape[1] % _MEMORY_MULTIPLE), PAD)
        self._memory, self._state = engine.encode(source, padding)
        self._numbers = engine.xp.arange(len(source) * beam_width, device=engine.device)
        self.sentences = self._numbers[: len(source)]
        self._lay_out(self.sentences * beam_width)

    def full(self, shape: tuple[int, ...], value: float) -> Array:
        """An array on the engine's device. Its type follows `value`, with float32 for a float."""
        xp = self.engine.xp
        dtype = xp.float32 if isinstance(value, float) else None
        return xp.full(shape, value, dtype=dtype, device=self.engine.device)

    def rows(self, array: Array) -> Array:
        """[len(array), 1]: the number of each row, to pick from it with."""
        return self._numbers[: len(array), None]

    def gather(self, grid: Array) -> Array:
        """Values by slot [B, K, ...] to values by hypothesis [N, ...]."""
        return grid.reshape(len(grid) * self._width, *grid.shape[2:])[self.slots]

    def scatter(self, values: Array, fill: float) -> Array:
        """Values by hypothesis [N, ...] to values by slot [B, K, ...], with `fill` in the rest."""
        grid = self.full((len(self.sentences) * self._width, *values.shape[1:]), fill)
        grid[self.slots] = values
        return grid.reshape(len(self.sentences), self._width, *values.shape[1:])

    def _lay_out(self, slots: Array) -> None:
        self.slots = slots
        self._layout = BeamLayout(self.scatter(self._numbers[: len(slots)], 0), slots)

    def step(self, tokens: Array) -> Array:
        """Feed each slot a token [B, K], and get logits [N, V]."""
        logits, self._state, self._weights = self.engine.step(
            self.gather(tokens), self._memory, self._state, self._layout
        )
        return logits

    def attention(self) -> Array:
        """The last step's cross-attention weights [N, S], as the mean over heads."""
        if self._weights is None:
            raise UserError("this model has no attention weights to show")
        return self.gather(self._weights.mean(1))

    def advance(self, alive: Array, parents: Array | None = None) -> Array | None:
        """Go on with the slots that are `alive` [B, K], each from its slot in `parents` [B, K].

        Returns the index of the grid's rows that are kept, or None once every sentence is done.
        """
        engine, kept = self.engine, slice(None)
        self._steps += 1
        if self._steps % engine.steps_per_sync:
            slots = self._numbers[: len(alive) * self._width]
        else:
            alive = engine.numpy(alive)
            unfinished = alive.any(1).nonzero()[0]
            if not len(unfinished):
                return None
            # Dropping finished sentences copies the memory, which costs about as much as reading
            # it, so it waits until that pays.
            if len(unfinished) < 0.7 * len(alive):
                alive, kept = alive[unfinished], engine.array(unfinished)
                self._memory = tuple(tensor[kept] for tensor in self._memory)
                self.sentences = self.sentences[kept]
            slots = engine.array(alive.ravel().nonzero()[0])
        hypotheses = self._layout.by_sentence
        if parents is not None:
            hypotheses = hypotheses[self.rows(parents), parents]
        elif len(slots) == len(self.slots) and len(self.sentences) == len(hypotheses):
            return kept
        self._state = self._state.reorder(hypotheses[kept].reshape(-1)[slots])
        self._lay_out(slots)
        return kept
