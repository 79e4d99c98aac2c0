"""Beam search over a whole batch at once. B: sentences, N: live hypotheses, K: the beam's width."""

from collections.abc import Callable, Sequence

import numpy as np

from attnmt.decoding.batch import Batch, Hypothesis
from attnmt.decoding.engine import Array, Engine
from attnmt.text.symbols import END, START

# May change log-probabilities [N, V] in place, given each hypothesis's sentence and tokens so far.
Steer = Callable[[Array, np.ndarray, np.ndarray], None]

# A pruned search drops a hypothesis that is this many nats behind its sentence's best, or that
# would lose to a finished one even if its next token cost nothing.
_MARGIN = 1.5
_FREE_TOKENS = 1


def beam_search(
    engine: Engine,
    sources: Sequence[list[int]],
    limits: np.ndarray,
    width: int,
    length_penalty: float = 1.0,
    prune: bool = False,
    steer: Steer | None = None,
) -> list[list[Hypothesis]]:
    """Up to `width` hypotheses per sentence, by log-probability / length ** `length_penalty`.

    A finished hypothesis keeps its place in the beam, so a sentence is done when all have ended.
    """
    batch, margin = Batch(engine, sources, width), _MARGIN if prune else np.inf
    finished: list[list[tuple[float, Hypothesis]]] = [[] for _ in sources]
    room = np.full(len(sources), width)
    best_finished = np.full(len(sources), -np.inf)
    paths = np.full((len(sources), 1), START)
    totals = np.zeros(len(sources), np.float32)
    for length in range(1, limits.max() + 1):
        log_probs = engine.normalise(batch.step(paths[:, -1].copy()))
        if steer:
            steer(log_probs, batch.sentences, paths[:, 1:])
        values, tokens = engine.top(log_probs, min(width, log_probs.shape[1]), margin)
        scores = totals[:, None] + values
        parents, columns = _best_per_sentence(scores, batch.sentences, room, margin)
        sentences, totals = batch.sentences[parents], scores[parents, columns]
        paths = np.column_stack([paths[parents], tokens[parents, columns]])

        ended = (paths[:, -1] == END) | (length == limits[sentences])
        if ended.any():
            done, merits = sentences[ended], totals[ended] / length**length_penalty
            found = map(Hypothesis, paths[ended, 1:].tolist(), totals[ended].tolist(), strict=True)
            for sentence, merit, one in zip(done.tolist(), merits.tolist(), found, strict=True):
                finished[sentence].append((merit, one))
            np.subtract.at(room, done, 1)
            np.maximum.at(best_finished, done, merits)
        if prune:
            ended |= totals / (length + _FREE_TOKENS) ** length_penalty < best_finished[sentences]
        going = np.flatnonzero(~ended)
        if not len(going):
            break
        batch.keep(parents[going])
        paths, totals = paths[going], totals[going]
    return [[one for _, one in sorted(found, reverse=True)] for found in finished]


def _best_per_sentence(
    scores: np.ndarray, sentences: np.ndarray, room: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of each sentence's best `room` scores, by sentence, best first."""
    best = np.full(len(room), -np.inf, np.float32)
    np.maximum.at(best, sentences, scores[:, 0])
    rows, columns = np.nonzero(scores > best[sentences, None] - margin)
    owners = sentences[rows]
    order = np.lexsort((-scores[rows, columns], owners))
    chosen = order[np.arange(len(owners)) - np.searchsorted(owners, owners) < room[owners]]
    return rows[chosen], columns[chosen]
