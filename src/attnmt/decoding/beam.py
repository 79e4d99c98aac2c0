"""Beam search over a whole batch at once, on the engine's device.

B: sentences, N: hypotheses, K: the beam's width, T: tokens so far, V: target vocabulary.
"""

from collections.abc import Callable, Sequence

import numpy as np

from attnmt.decoding.batch import DecodingBatch, Hypothesis
from attnmt.decoding.engine import Engine
from attnmt.model.protocol import Array
from attnmt.text.symbols import END, PAD, START

# Changes log-probabilities [N, V] in place, given each hypothesis's sentence [N] and tokens [N, T].
LogitsProcessor = Callable[[Array, Array, Array], None]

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
    xp, batch = engine.xp, DecodingBatch(engine, sources, width)
    margin, longest = _MARGIN if prune else np.inf, int(limits.max())
    finished = _Finished(batch, width, longest)
    prefixes = batch.full((len(sources), width, 1), START)
    totals = batch.full((len(sources), width), 0.0)
    last, ranks = engine.array(limits[:, None]), xp.arange(width, device=engine.device)
    done, best_done = batch.full(last.shape, 0), batch.full(last.shape, -np.inf)
    for length in range(1, longest + 1):
        # Extend each hypothesis by its K likeliest tokens, and keep each sentence's best.
        log_probs = engine.log_softmax(batch.step(prefixes[:, :, -1]))
        if processor:
            sentences = batch.sentences[batch.slots // width]
            processor(log_probs, sentences, batch.gather(prefixes)[:, 1:])
        choices, rows = min(width, log_probs.shape[1]), batch.rows(totals)
        values, tokens = engine.top_k(log_probs, choices, margin)
        scores = (totals[:, :, None] + batch.scatter(values, -np.inf)).reshape(len(rows), -1)
        best = (-scores).argsort(stable=True)[:, :width]
        totals, parents = scores[rows, best], best // choices
        tokens = batch.scatter(tokens, PAD).reshape(len(rows), -1)[rows, best]
        prefixes = xp.concatenate([prefixes[rows, parents], tokens[:, :, None]], 2)
        alive = (totals > totals[:, :1] - margin) & (ranks + done < width)

        # Set aside those that have ended, and go on with the rest.
        ended = alive & ((tokens == END) | (last == length))
        if engine.steps_per_sync > 1 or ended.any():
            places = done + ended.cumsum(1)
            finished.add(ended * places, prefixes[:, :, 1:], totals)
            normalised = xp.where(ended, totals / length**length_penalty, best_done)
            done, best_done = places[:, -1:], xp.maximum(best_done, xp.amax(normalised, 1)[:, None])
            alive &= ~ended
        if prune:
            alive &= totals / (length + _FREE_TOKENS) ** length_penalty >= best_done
        if (kept := batch.advance(alive, parents)) is None:
            break
        prefixes, totals = prefixes[kept], xp.where(alive, totals, -np.inf)[kept]
        last, done, best_done = last[kept], done[kept], best_done[kept]
    return finished.ranked(length_penalty)


class _Finished:
    """Each sentence's finished hypotheses, on the device, in places 1 to K.

    Place 0 takes those that have not finished, since picking the others out would synchronise.
    """

    def __init__(self, batch: DecodingBatch, width: int, longest: int) -> None:
        self.batch, shape = batch, (len(batch.sentences), width + 1)
        self.tokens = batch.full((*shape, longest), PAD)
        self.totals, self.lengths = batch.full(shape, 0.0), batch.full(shape, 0)

    def add(self, places: Array, tokens: Array, totals: Array) -> None:
        """Store each slot's `tokens` [B, K, T] and `totals` [B, K] in its place [B, K]."""
        sentences, length = self.batch.sentences[:, None], tokens.shape[2]
        self.tokens[sentences, places, :length] = tokens
        self.totals[sentences, places] = totals
        self.lengths[sentences, places] = self.batch.full((1,), length)

    def ranked(self, length_penalty: float) -> list[list[Hypothesis]]:
        download = self.batch.engine.numpy
        lengths, totals = download(self.lengths)[:, 1:], download(self.totals)[:, 1:]
        tokens, filled = download(self.tokens[:, 1:, : lengths.max()]), lengths.nonzero()
        found: list[list[Hypothesis]] = [[] for _ in lengths]
        columns = filled[0], tokens[filled], lengths[filled], totals[filled]
        for sentence, row, length, total in zip(*(x.tolist() for x in columns), strict=True):
            found[sentence].append(Hypothesis(row[:length], total))
        for some in found:
            if len(some) > 1:
                some.sort(key=lambda one: -one.log_prob / len(one.tokens) ** length_penalty)
        return found
