"""Beam search over a whole batch at once.

B: sentences, N: live hypotheses, K: the beam's width, T: tokens so far, V: target vocabulary.
"""

from collections.abc import Callable, Sequence

import numpy as np

from attnmt.decoding.batch import DecodingBatch, Hypothesis
from attnmt.decoding.engine import Engine
from attnmt.model.protocol import Array
from attnmt.text.symbols import END, START

# Changes log-probabilities [N, V] in place, given each hypothesis's sentence [N] and tokens [N, T].
LogitsProcessor = Callable[[Array, np.ndarray, np.ndarray], None]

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
    processor: LogitsProcessor | None = None,
) -> list[list[Hypothesis]]:
    """Find up to `width` hypotheses per sentence, of at most `limits` [B] tokens, best first.

    They are ranked by their normalised score, log-probability / length ** `length_penalty`.
    A finished hypothesis keeps its place in the beam, so a sentence is done when all have ended.
    """
    batch, margin = DecodingBatch(engine, sources, width), _MARGIN if prune else np.inf
    finished: list[list[tuple[float, Hypothesis]]] = [[] for _ in sources]
    beam_sizes = np.full(len(sources), width)
    best_finished = np.full(len(sources), -np.inf)
    prefixes = np.full((len(sources), 1), START)
    totals = np.zeros(len(sources), np.float32)
    for length in range(1, limits.max() + 1):
        # Extend each hypothesis by its K likeliest tokens, and keep each sentence's best.
        log_probs = engine.log_softmax(batch.step(prefixes[:, -1].copy()))
        if processor:
            processor(log_probs, batch.sentences, prefixes[:, 1:])
        values, tokens = engine.top_k(log_probs, min(width, log_probs.shape[1]), margin)
        scores = totals[:, None] + values
        beam_index, columns = _best_per_sentence(scores, batch.sentences, beam_sizes, margin)
        sentences, totals = batch.sentences[beam_index], scores[beam_index, columns]
        prefixes = np.column_stack([prefixes[beam_index], tokens[beam_index, columns]])

        # Set aside those that have ended, and go on with the rest.
        ended = (prefixes[:, -1] == END) | (length == limits[sentences])
        if ended.any():
            done, normalised = sentences[ended], totals[ended] / length**length_penalty
            found = map(
                Hypothesis, prefixes[ended, 1:].tolist(), totals[ended].tolist(), strict=True
            )
            for sentence, score, one in zip(done.tolist(), normalised.tolist(), found, strict=True):
                finished[sentence].append((score, one))
            np.subtract.at(beam_sizes, done, 1)
            np.maximum.at(best_finished, done, normalised)
        if prune:
            ended |= totals / (length + _FREE_TOKENS) ** length_penalty < best_finished[sentences]
        live = np.flatnonzero(~ended)
        if not len(live):
            break
        batch.reorder(beam_index[live])
        prefixes, totals = prefixes[live], totals[live]
    return [[one for _, one in sorted(found, reverse=True)] for found in finished]


def _best_per_sentence(
    scores: np.ndarray, sentences: np.ndarray, beam_sizes: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pick each sentence's best `beam_sizes` [B] of `scores` [N, K].

    Gives their rows and columns, by sentence and then best first.
    """
    best = np.full(len(beam_sizes), -np.inf, np.float32)
    np.maximum.at(best, sentences, scores[:, 0])
    rows, columns = np.nonzero(scores > best[sentences, None] - margin)
    owners = sentences[rows]
    order = np.lexsort((-scores[rows, columns], owners))
    chosen = order[np.arange(len(owners)) - np.searchsorted(owners, owners) < beam_sizes[owners]]
    return rows[chosen], columns[chosen]
