"""Searches with one hypothesis per sentence: greedy search, sampling and forced decoding.

B: sentences, S and T: source and target tokens, N: unfinished sentences, V: target vocabulary.
"""

from collections.abc import Callable, Sequence

import numpy as np

from attnmt.decoding.batch import DecodingBatch, Hypothesis, pad
from attnmt.decoding.engine import Engine
from attnmt.model.protocol import Array
from attnmt.text.symbols import END, START

# Picks the next tokens [N], given logits [N, V], each row's sentence [N] and the position.
Chooser = Callable[[Array, np.ndarray, int], np.ndarray]


def greedy(
    engine: Engine, sources: Sequence[list[int]], limits: np.ndarray, scored: bool = False
) -> list[Hypothesis]:
    """Take the likeliest token at each step, up to `limits` [B] tokens for each sentence.

    Unless `scored`, log-probabilities are NaN, which saves the softmax.
    """
    return _decode(
        engine, sources, limits, lambda logits, *_: engine.numpy(logits.argmax(1)), scored
    )


def sample(
    engine: Engine, sources: Sequence[list[int]], limits: np.ndarray, temperature: float, seed: int
) -> list[Hypothesis]:
    """Draw each token from the softmax at `temperature`.

    A sentence's generator is seeded with its own tokens, so its neighbours change nothing.
    """
    draws = np.stack([np.random.default_rng([seed, *ids]).random(limits.max()) for ids in sources])

    def choose(logits: Array, rows: np.ndarray, position: int) -> np.ndarray:
        values = engine.numpy(logits).astype(np.float32, copy=False)
        cumulative = np.exp((values - values.max(1, keepdims=True)) / temperature).cumsum(1)
        return (cumulative >= draws[rows, position, None] * cumulative[:, -1:]).argmax(1)

    return _decode(engine, sources, limits, choose)


def force(
    engine: Engine,
    sources: Sequence[list[int]],
    targets: Sequence[list[int]],
    attention: np.ndarray | None = None,
) -> list[Hypothesis]:
    """Score given targets, and fill `attention` [B, T, S], if given, with their weights."""
    given, limits = pad(targets), np.array(list(map(len, targets)))
    return _decode(
        engine, sources, limits, lambda _, rows, position: given[rows, position], True, attention
    )


def _decode(
    engine: Engine,
    sources: Sequence[list[int]],
    limits: np.ndarray,
    choose: Chooser,
    scored: bool = True,
    attention: np.ndarray | None = None,
) -> list[Hypothesis]:
    """Decode with the tokens that `choose` picks. A finished sentence leaves the batch."""
    batch = DecodingBatch(engine, sources)
    outputs = np.zeros((len(sources), limits.max()), np.int64)
    lengths, totals = (
        np.zeros(len(sources), np.int64),
        np.full(len(sources), 0 if scored else np.nan, float),
    )
    tokens = np.full(len(sources), START)
    for position in range(limits.max()):
        rows, logits = batch.sentences, batch.step(tokens)
        if attention is not None:
            attention[rows, position] = batch.attention()[:, : attention.shape[2]]
        tokens = choose(logits, rows, position)
        outputs[rows, position], lengths[rows] = tokens, position + 1
        if scored:
            totals[rows] += engine.numpy(engine.log_softmax(logits)[np.arange(len(rows)), tokens])
        unfinished = np.flatnonzero((tokens != END) & (position + 1 < limits[rows]))
        if not len(unfinished):
            break
        if len(unfinished) < len(rows):
            batch.reorder(unfinished)
            tokens = tokens[unfinished]
    found = zip(
        outputs[:, : lengths.max()].tolist(), lengths.tolist(), totals.tolist(), strict=True
    )
    return [Hypothesis(output[:length], total) for output, length, total in found]
