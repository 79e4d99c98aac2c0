"""Is one system better than another? A paired bootstrap on the same sentences."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attnmt.common.pairs import Pair
from attnmt.errors import UserError
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.metrics import Counts, Result, interval, score_outputs
from attnmt.evaluation.sentences import Sentence, group_references, translate_sentences

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator

# Resamples of a handful of sentences are all alike, so that any difference would look certain.
FEWEST_SENTENCES = 10


@dataclass(frozen=True)
class Difference:
    """Both systems' scores, the 95% interval of second minus first, and sacreBLEU's p-value."""

    first: float
    second: float
    low: float
    high: float
    p: float
    sentences: int
    signature: str

    @property
    def gain(self) -> float:
        return self.second - self.first

    @property
    def better(self) -> bool:
        """The second system wins by more than chance. Identical systems never do."""
        return self.sentences >= FEWEST_SENTENCES and self.gain > 0 and self.low > 0

    @property
    def worse(self) -> bool:
        return self.sentences >= FEWEST_SENTENCES and self.gain < 0 and self.high < 0

    @property
    def verdict(self) -> str:
        return "better" if self.better else "worse" if self.worse else "not significant"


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
    config: EvaluateConfig,
    examples: int = 5,
) -> Comparison:
    """Translate with both models. Pairs that share a source count as one sentence."""
    sentences = group_references(pairs)
    if not sentences:
        raise UserError("there are no sentences to compare the models on")
    before, first_speed = _timed(first, sentences)
    after, second_speed = _timed(second, sentences)
    old, new = (score_outputs(texts, sentences, config.tokenizer) for texts in (before, after))

    gains = new.chrf.sentence_scores() - old.chrf.sentence_scores()
    changes = [
        Change(sentences[row].source, sentences[row].references, before[row], after[row], gain)
        for row in np.argsort(gains, kind="stable")
        if (gain := float(gains[row]))
    ]
    return Comparison(
        sentences=len(sentences),
        **differences(old, new, config.resamples),
        first_speed=first_speed,
        second_speed=second_speed,
        gains=[change for change in reversed(changes) if change.gain > 0][:examples],
        losses=[change for change in changes if change.gain < 0][:examples],
    )


def differences(first: Result, second: Result, resamples: int) -> dict[str, Difference]:
    return {
        "bleu": _difference(first.bleu, second.bleu, resamples),
        "chrf": _difference(first.chrf, second.chrf, resamples),
    }


def _difference(first: Counts, second: Counts, resamples: int) -> Difference:
    """Score both on the same resamples, so that a hard draw is hard for both and cancels out."""
    before, after = first.score(), second.score()
    gains = second.resampled(resamples) - first.resampled(resamples)
    # As `sacrebleu --paired-bs`, but a tie counts: there, identical systems get the smallest p.
    as_large = np.sum(np.abs(gains) - np.abs(gains).mean() >= abs(after - before))
    p = float(as_large + 1) / (resamples + 1)
    return Difference(before, after, *interval(gains), p, len(first.table), first.signature)


def _timed(translator: FolderTranslator, sentences: Sequence[Sentence]) -> tuple[list[str], float]:
    translate_sentences(translator, sentences[:1])  # The first call pays for loading.
    start = time.perf_counter()
    outputs = translate_sentences(translator, sentences)
    return outputs, len(sentences) / (time.perf_counter() - start)
