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
Chooser = Callable[[Array, Array, int], Array]


def greedy(
    engine: Engine, sources: Sequence[list[int]], limits: np.ndarray, scored: bool = False
) -> list[Hypothesis]:
    """Take the likeliest token at each step, up to `limits` [B] tokens for each sentence.

    Unless `scored`, log-probabilities are NaN, which saves the softmax.
    """
    return _decode(engine, sources, limits, lambda logits, *_: logits.argmax(1), scored)


def sample(
    engine: Engine, sources: Sequence[list[int]], limits: np.ndarray, temperature: float, seed: int
) -> list[Hypothesis]:
    """Draw each token from the softmax at `temperature`.

    A sentence's generator is seeded with its own tokens, so its neighbours change nothing.
    """
    generators = (np.random.default_rng([seed, *ids]) for ids in sources)
    uniform = np.stack([generator.random(limits.max()) for generator in generators])
    xp, draws = engine.xp, engine.array(uniform.astype(np.float32))

    def choose(logits: Array, rows: Array, position: int) -> Array:
        values = xp.asarray(logits, dtype=xp.float32)
        cumulative = xp.exp((values - xp.amax(values, 1)[:, None]) / temperature).cumsum(1)
        return (cumulative < draws[rows, position, None] * cumulative[:, -1:]).sum(1)

    return _decode(engine, sources, limits, choose)


def force(
    engine: Engine,
    sources: Sequence[list[int]],
    targets: Sequence[list[int]],
    attention: Array | None = None,
) -> list[Hypothesis]:
    """Score given targets, and add their weights to the engine's array `attention` [B, T, S]."""
    given, limits = engine.array(pad(targets)), np.array(list(map(len, targets)))
    return _decode(
        engine, sources, limits, lambda _, rows, position: given[rows, position], True, attention
    )


def _decode(
    engine: Engine,
    sources: Sequence[list[int]],
    limits: np.ndarray,
    choose: Chooser,
    scored: bool = True,
    attention: Array | None = None,
) -> list[Hypothesis]:
    """Decode with the tokens that `choose` picks. A finished sentence leaves the batch."""
    batch, shape = DecodingBatch(engine, sources), (len(sources), int(limits.max()))
    outputs = batch.full((shape[0], shape[1] + 1), START)
    log_probs = batch.full(shape, 0.0 if scored else np.nan)
    last, alive = engine.array(limits[:, None]), batch.full((shape[0], 1), True)
    tokens = outputs[:, :1]
    for position in range(shape[1]):
        sentences, logits = batch.sentences[batch.slots], batch.step(tokens)
        if attention is not None:
            attention[sentences, position] += batch.attention()[:, : attention.shape[2]]
        outputs[sentences, position + 1] = chosen = choose(logits, sentences, position)
        if scored:
            rows = batch.rows(chosen)[:, 0]
            log_probs[sentences, position] = engine.log_softmax(logits)[rows, chosen]
        tokens = batch.scatter(chosen, END)
        alive &= (tokens != END) & (position + 1 < last)
        if (kept := batch.advance(alive)) is None:
            break
        tokens, alive, last = tokens[kept], alive[kept], last[kept]

    outputs = engine.numpy(outputs[:, 1 : position + 2])
    ends = (outputs == END) | (np.arange(outputs.shape[1]) + 1 == limits[:, None])
    lengths = ends.argmax(1) + 1
    totals = engine.numpy(log_probs).cumsum(1, float)[np.arange(len(lengths)), lengths - 1]
    found = zip(outputs.tolist(), lengths.tolist(), totals.tolist(), strict=True)
    return [Hypothesis(output[:length], total) for output, length, total in found]
