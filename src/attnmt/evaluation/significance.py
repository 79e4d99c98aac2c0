"""Is one model better than another? A paired bootstrap on the same sentences."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attnmt.common.pairs import Pair
from attnmt.errors import UserError
from attnmt.evaluation.config import RESAMPLES
from attnmt.evaluation.metrics import Counts, bleu_counts, chrf_counts, interval
from attnmt.evaluation.sentences import Sentence, group_references, translate_sentences

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator


@dataclass(frozen=True)
class Difference:
    """Both models' scores, and the 95% interval of second minus first."""

    first: float
    second: float
    low: float
    high: float
    signature: str

    @property
    def gain(self) -> float:
        return self.second - self.first

    @property
    def better(self) -> bool:
        """The second model wins by more than chance. Identical models never do."""
        return self.gain > 0 and self.low > 0

    @property
    def worse(self) -> bool:
        return self.gain < 0 and self.high < 0


@dataclass(frozen=True)
class Change:
    """One sentence in both models' words. `gain` is in sentence chrF, second minus first."""

    source: str
    references: list[str]
    first: str
    second: str
    gain: float


@dataclass(frozen=True)
class Comparison:
    """Speeds are in sentences a second. The largest changes come first."""

    sentences: int
    bleu: Difference
    chrf: Difference
    first_speed: float
    second_speed: float
    gains: list[Change]
    losses: list[Change]


def compare(
    first: FolderTranslator,
    second: FolderTranslator,
    pairs: Sequence[Pair],
    *,
    examples: int = 5,
) -> Comparison:
    """Translate with both models. Pairs that share a source count as one sentence."""
    sentences = group_references(pairs)
    if not sentences:
        raise UserError("there are no sentences to compare the models on")
    before, first_speed = _timed(first, sentences)
    after, second_speed = _timed(second, sentences)
    bleu = [bleu_counts(outputs, sentences) for outputs in (before, after)]
    chrf = [chrf_counts(outputs, sentences) for outputs in (before, after)]

    gains = chrf[1].sentence_scores() - chrf[0].sentence_scores()
    changes = [
        Change(sentences[row].source, sentences[row].references, before[row], after[row], gain)
        for row in np.argsort(gains, kind="stable")
        if (gain := float(gains[row]))
    ]
    return Comparison(
        sentences=len(sentences),
        bleu=difference(*bleu),
        chrf=difference(*chrf),
        first_speed=first_speed,
        second_speed=second_speed,
        gains=[change for change in reversed(changes) if change.gain > 0][:examples],
        losses=[change for change in changes if change.gain < 0][:examples],
    )


def difference(first: Counts, second: Counts) -> Difference:
    """Score both on the same resamples, so that a hard draw is hard for both and cancels out."""
    low, high = interval(second.resampled(RESAMPLES) - first.resampled(RESAMPLES))
    return Difference(first.score(), second.score(), low, high, first.signature)


def _timed(translator: FolderTranslator, sentences: Sequence[Sentence]) -> tuple[list[str], float]:
    translate_sentences(translator, sentences[:1])  # The first call pays for loading.
    start = time.perf_counter()
    outputs = translate_sentences(translator, sentences)
    return outputs, len(sentences) / (time.perf_counter() - start)
