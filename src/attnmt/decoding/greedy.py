"""Searches that follow one path per sentence: the likeliest token, a drawn one or a given one."""

from collections.abc import Callable, Sequence

import numpy as np

from attnmt.decoding.batch import Batch, Hypothesis, pad
from attnmt.decoding.engine import Array, Engine
from attnmt.text.symbols import END, START

# Given logits [N, V], the N sentences and the position: their tokens.
Chooser = Callable[[Array, np.ndarray, int], np.ndarray]


def greedy(
    engine: Engine, sources: Sequence[list[int]], limits: np.ndarray, scored: bool = False
) -> list[Hypothesis]:
    """`limits[b]` is the most tokens that sentence b may get. Unless `scored`, scores are NaN."""
    return _follow(
        engine, sources, limits, lambda logits, *_: engine.numpy(logits.argmax(1)), scored
    )


def sample(
    engine: Engine, sources: Sequence[list[int]], limits: np.ndarray, temperature: float, seed: int
) -> list[Hypothesis]:
    """Each sentence draws from a generator seeded with its own tokens, whatever its neighbours."""
    draws = np.stack([np.random.default_rng([seed, *ids]).random(limits.max()) for ids in sources])

    def choose(logits: Array, rows: np.ndarray, position: int) -> np.ndarray:
        values = engine.numpy(logits).astype(np.float32, copy=False)
        shares = np.exp((values - values.max(1, keepdims=True)) / temperature).cumsum(1)
        return (shares >= draws[rows, position, None] * shares[:, -1:]).argmax(1)

    return _follow(engine, sources, limits, choose)


def force(
    engine: Engine,
    sources: Sequence[list[int]],
    targets: Sequence[list[int]],
    attention: np.ndarray | None = None,
) -> list[Hypothesis]:
    """Score given targets. If given, `attention` [B, T, S] is filled with the weights."""
    given, limits = pad(targets), np.array(list(map(len, targets)))
    return _follow(
        engine, sources, limits, lambda _, rows, position: given[rows, position], True, attention
    )


def _follow(
    engine: Engine,
    sources: Sequence[list[int]],
    limits: np.ndarray,
    choose: Chooser,
    scored: bool = True,
    attention: np.ndarray | None = None,
) -> list[Hypothesis]:
    batch = Batch(engine, sources)
    paths = np.zeros((len(sources), limits.max()), np.int64)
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
        paths[rows, position], lengths[rows] = tokens, position + 1
        if scored:
            totals[rows] += engine.numpy(engine.normalise(logits)[np.arange(len(rows)), tokens])
        going = np.flatnonzero((tokens != END) & (position + 1 < limits[rows]))
        if not len(going):
            break
        if len(going) < len(rows):
            batch.keep(going)
            tokens = tokens[going]
    found = zip(paths[:, : lengths.max()].tolist(), lengths.tolist(), totals.tolist(), strict=True)
    return [Hypothesis(path[:length], total) for path, length, total in found]
