"""BLEU and chrF, from sacreBLEU's n-gram counts for each sentence.

Both scores are functions of counts summed over a test set. With the counts kept by sentence,
any subset or resample is scored by one sum, and no text is read twice. sacreBLEU's own
significance tests work this way, through the two underscored methods that are used here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from attnmt.common.languages import bleu_tokenizer
from attnmt.evaluation.sentences import Sentence, rows_by

SEED = 12345  # sacreBLEU's, so that the intervals are those of `sacrebleu --confidence`.


@dataclass(frozen=True)
class Counts:
    """One metric's counts, `table[sentence, count]`, and its signature in each direction."""

    metric: Metric
    table: np.ndarray
    signatures: dict[str, str]

    def score(self, rows: Sequence[int] | np.ndarray | None = None) -> float:
        """The corpus score of these rows, or of all."""
        table = self.table if rows is None else self.table.take(rows, axis=0)
        return float(self.metric._compute_score_from_stats(table.sum(0).tolist()).score)

    def sentence_scores(self) -> np.ndarray:
        return np.array([self.score([row]) for row in range(len(self.table))])

    def resampled(self, resamples: int, rows: Sequence[int] | None = None) -> np.ndarray:
        """Scores of test sets drawn from this one with replacement (Koehn, 2004).

        The draws depend only on the rows, so two systems' results are paired.
        """
        random = np.random.default_rng(SEED)
        pool = np.arange(len(self.table)) if rows is None else np.array(rows)
        return np.array([self.score(random.choice(pool, len(pool))) for _ in range(resamples)])

    @property
    def signature(self) -> str:
        """How the score was computed: one signature, unless the directions' differ."""
        if len(set(self.signatures.values())) == 1:
            return next(iter(self.signatures.values()))
        return "; ".join(f"{name}: {text}" for name, text in self.signatures.items())


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The ends of the central 95% of the resampled scores."""
    ordered = np.sort(resampled)
    tail = len(ordered) // 40
    return float(ordered[tail]), float(ordered[-tail - 1])


def margin(resampled: np.ndarray) -> float:
    """Half the width of the 95% interval: the figure after a ±."""
    low, high = interval(resampled)
    return (high - low) / 2


def bleu_counts(
    outputs: Sequence[str], sentences: Sequence[Sentence], tokenizer: str | None = None
) -> Counts:
    """Without a `tokenizer`, each sentence is split by the one that fits its target language."""
    languages = {sentence.direction: sentence.target_lang for sentence in sentences}
    metrics = {
        # `force` silences a warning about text that was tokenised already, as Multi30k's is.
        direction: BLEU(tokenize=tokenizer or bleu_tokenizer(language), force=True)
        for direction, language in languages.items()
    }
    return _count(outputs, sentences, dict(metrics))


def chrf_counts(outputs: Sequence[str], sentences: Sequence[Sentence]) -> Counts:
    directions = {sentence.direction for sentence in sentences}
    return _count(outputs, sentences, {direction: CHRF() for direction in directions})


def _count(
    outputs: Sequence[str], sentences: Sequence[Sentence], metrics: dict[str, Metric]
) -> Counts:
    if not sentences or len(outputs) != len(sentences):
        raise ValueError(f"cannot score {len(outputs)} outputs for {len(sentences)} sentences")
    counts: dict[int, list[int]] = {}
    signatures = {}
    for direction, rows in rows_by(sentence.direction for sentence in sentences).items():
        metric = metrics[direction]
        # Missing references are padded with None. An empty string would count as a reference.
        streams = list(zip_longest(*(sentences[row].references for row in rows)))
        found = metric._extract_corpus_statistics([outputs[row] for row in rows], streams)
        counts.update(zip(rows, found, strict=True))
        signatures[direction] = str(metric.get_signature())
    return Counts(metric, np.array([counts[row] for row in range(len(sentences))]), signatures)
