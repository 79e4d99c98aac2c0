"""BLEU and chrF, from sacreBLEU's n-gram counts for each sentence.

Both scores are functions of counts summed over a test set. With the counts kept by sentence,
any subset or resample is scored by one sum, and no text is read twice. sacreBLEU's own
significance tests work this way, through the two underscored methods that are used here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from attnmt.corpus.preprocessed import fitting_tokenizer, is_escaped, unescape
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


@dataclass(frozen=True)
class Result:
    """A system's translations of some sentences, and both metrics' counts for them."""

    sentences: Sequence[Sentence]
    outputs: Sequence[str]
    bleu: Counts
    chrf: Counts

    def scores(self, resamples: int, rows: Sequence[int] | None = None) -> dict[str, float]:
        """BLEU and chrF, and half the width of each one's 95% interval."""
        scores = {}
        for name, counts in {"bleu": self.bleu, "chrf": self.chrf}.items():
            scores[name] = round(counts.score(rows), 2)
            scores[f"{name}_ci"] = round(margin(counts.resampled(resamples, rows)), 2)
        return scores

    def signatures(self) -> dict[str, str]:
        return {"bleu": self.bleu.signature, "chrf": self.chrf.signature}


def score_outputs(
    outputs: Sequence[str], sentences: Sequence[Sentence], tokenizer: str | None = None
) -> Result:
    bleu = bleu_counts(outputs, sentences, tokenizer)
    return Result(sentences, outputs, bleu, chrf_counts(outputs, sentences))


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
    outputs: Sequence[str],
    sentences: Sequence[Sentence],
    tokenizer: str | None = None,
    fold: Callable[[str], str] = str,
) -> Counts:
    """Without a `tokenizer`, each direction gets the one that fits its references.

    `fold` is applied to outputs and references alike, to make the score blind to case, say.
    """

    def metric(references: list[str], language: str) -> Metric:
        # `force` silences a warning about text that was tokenised already.
        return BLEU(tokenize=tokenizer or fitting_tokenizer(references, language), force=True)

    return _count(outputs, sentences, metric, fold)


def chrf_counts(outputs: Sequence[str], sentences: Sequence[Sentence]) -> Counts:
    return _count(outputs, sentences, lambda *_: CHRF())


def _count(
    outputs: Sequence[str],
    sentences: Sequence[Sentence],
    metric_for: Callable[[list[str], str], Metric],
    fold: Callable[[str], str] = str,
) -> Counts:
    """Count each direction by itself, with the metric for its references and their language."""
    if not sentences or len(outputs) != len(sentences):
        raise ValueError(f"cannot score {len(outputs)} outputs for {len(sentences)} sentences")
    counts: dict[int, list[int]] = {}
    signatures = {}
    for direction, rows in rows_by(sentence.direction for sentence in sentences).items():
        texts = [outputs[row] for row in rows]
        references = [text for row in rows for text in sentences[row].references]
        metric = metric_for(references, sentences[rows[0]].target_lang)
        # `&apos;` would count as three tokens and six characters, all of them easy to match.
        read = unescape if is_escaped(references) or is_escaped(texts) else str
        plain = [[fold(read(text)) for text in sentences[row].references] for row in rows]
        # Missing references are padded with None. An empty string would count as a reference.
        streams = list(zip_longest(*plain))
        found = metric._extract_corpus_statistics([fold(read(text)) for text in texts], streams)
        counts.update(zip(rows, found, strict=True))
        signatures[direction] = str(metric.get_signature())
    return Counts(metric, np.array([counts[row] for row in range(len(sentences))]), signatures)
