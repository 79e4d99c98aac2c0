"""Groups sentences into batches, and tracks a batch's hypotheses while a search decodes it.

B: sentences, S: source tokens, N: live hypotheses, V: target vocabulary.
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
            (length > width and len(rows) >= _MIN_BATCH_SENTENCES) or len(rows) * length >= tokens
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
    """The live hypotheses of a batch, with the memory and the decoder state that they need.

    It starts with one hypothesis per sentence, and holds up to `beam_width` of each.
    `sentences` [N] gives each hypothesis's sentence, and is always sorted.
    """

    def __init__(self, engine: Engine, sources: Sequence[list[int]], beam_width: int = 1) -> None:
        self.engine, self._beam_width = engine, beam_width
        source = pad(sources)
        padding = np.full((len(source), -source.shape[1] % _MEMORY_MULTIPLE), PAD)
        self._memory, self._state = engine.encode(source, padding)
        self.sentences = np.arange(len(source))
        self._in_memory = self.sentences
        self._layout = self._lay_out(0)

    def _lay_out(self, ranks: np.ndarray | int) -> BeamLayout:
        """Group the hypotheses by sentence, given each one's rank [N] in its sentence's beam."""
        flat_index = self._in_memory.searchsorted(self.sentences) * self._beam_width + ranks
        by_sentence = np.zeros((len(self._in_memory), self._beam_width), np.int64)
        by_sentence.flat[flat_index] = np.arange(len(flat_index))
        return BeamLayout(by_sentence, flat_index)

    def step(self, tokens: np.ndarray) -> Array:
        """Feed each hypothesis a token [N], and get logits [N, V]."""
        logits, self._state, self._weights = self.engine.step(
            tokens, self._memory, self._state, self._layout
        )
        return logits

    def attention(self) -> np.ndarray:
        """The last step's cross-attention weights [N, S], as the mean over heads."""
        if self._weights is None:
            raise UserError("this model has no attention weights to show")
        weights = self.engine.numpy(self._weights).mean(1)
        return weights.reshape(-1, weights.shape[2])[self._layout.flat_index]

    def reorder(self, beam_index: np.ndarray) -> None:
        """Go on with the hypotheses that `beam_index` lists, some perhaps several times."""
        self.sentences = self.sentences[beam_index]
        self._state = self._state.reorder(beam_index)
        ranks = np.arange(len(beam_index)) - self.sentences.searchsorted(self.sentences)
        unfinished = self.sentences[ranks == 0]
        # Dropping finished sentences copies the memory, which costs about as much as reading it,
        # so it waits until that pays.
        if len(unfinished) < 0.7 * len(self._in_memory):
            rows = self._in_memory.searchsorted(unfinished)
            self._memory = tuple(tensor[rows] for tensor in self._memory)
            self._in_memory = unfinished
        self._layout = self._lay_out(ranks)
