"""Searches that follow one path per sentence: the likeliest token, a drawn one or a given one."""

from collections.abc import Callable, Sequence

import numpy as np

from attnmt.runtime.engine import Array, Engine
from attnmt.search.batch import Batch, Hypothesis, pad
from attnmt.text.symbols import END, START

# Given log-probabilities [N, V], the N sentences and the position: log-probabilities and tokens.
Chooser = Callable[[Array, np.ndarray, int], tuple[np.ndarray, np.ndarray]]


def greedy(engine: Engine, sources: Sequence[list[int]], limits: np.ndarray) -> list[Hypothesis]:
    """`limits[b]` is the most tokens that sentence b may get."""

    def choose(log_probs: Array, *_: object) -> tuple[np.ndarray, np.ndarray]:
        values, tokens = engine.top(log_probs, 1)
        return values[:, 0], tokens[:, 0]

    return _follow(engine, sources, limits, choose)


def sample(
    engine: Engine, sources: Sequence[list[int]], limits: np.ndarray, temperature: float, seed: int
) -> list[Hypothesis]:
    """Each sentence draws from a generator seeded with its own tokens, whatever its neighbours."""
    draws = np.stack([np.random.default_rng([seed, *ids]).random(limits.max()) for ids in sources])

    def choose(log_probs: Array, rows: np.ndarray, position: int) -> tuple[np.ndarray, np.ndarray]:
        values = engine.numpy(log_probs)
        shares = np.exp((values - values.max(1, keepdims=True)) / temperature).cumsum(1)
        tokens = (shares >= draws[rows, position, None] * shares[:, -1:]).argmax(1)
        return values[np.arange(len(rows)), tokens], tokens

    return _follow(engine, sources, limits, choose)


def force(
    engine: Engine,
    sources: Sequence[list[int]],
    targets: Sequence[list[int]],
    attention: np.ndarray | None = None,
) -> list[Hypothesis]:
    """Score given targets. If given, `attention` [B, T, S] is filled with the weights."""
    given = pad(targets)

    def choose(log_probs: Array, rows: np.ndarray, position: int) -> tuple[np.ndarray, np.ndarray]:
        tokens = given[rows, position]
        return engine.numpy(log_probs[np.arange(len(rows)), tokens]), tokens

    return _follow(engine, sources, np.array(list(map(len, targets))), choose, attention)


def _follow(
    engine: Engine,
    sources: Sequence[list[int]],
    limits: np.ndarray,
    choose: Chooser,
    attention: np.ndarray | None = None,
) -> list[Hypothesis]:
    batch = Batch(engine, sources)
    paths = np.zeros((len(sources), limits.max()), np.int64)
    lengths, totals = np.zeros(len(sources), np.int64), np.zeros(len(sources))
    tokens = np.full(len(sources), START)
    for position in range(limits.max()):
        rows = batch.sentences
        log_probs, weights = batch.step(tokens)
        if attention is not None:
            attention[rows, position] = engine.numpy(weights)[:, : attention.shape[2]]
        values, tokens = choose(log_probs, rows, position)
        paths[rows, position], lengths[rows] = tokens, position + 1
        totals[rows] += values
        going = np.flatnonzero((tokens != END) & (position + 1 < limits[rows]))
        if not len(going):
            break
        if len(going) < len(rows):
            batch.keep(going)
            tokens = tokens[going]
    found = zip(paths[:, : lengths.max()].tolist(), lengths.tolist(), totals.tolist(), strict=True)
    return [Hypothesis(path[:length], total) for path, length, total in found]
