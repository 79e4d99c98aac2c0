"""Translate a held-out set, and work out the figures that the evaluate stage reports for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import regex

from attnmt.common.folding import add_noise
from attnmt.common.pairs import Pair
from attnmt.evaluation.metrics import Counts, Result, bleu_counts, score_outputs
from attnmt.evaluation.sentences import (
    Sentence,
    group_references,
    one_reference,
    rows_by,
    translate_sentences,
)

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator

# Noisy input: no accents, no full stop, and all lower case or all capitals.
STYLES: dict[str, Callable[[str], str]] = {
    "lower_case": add_noise,
    "capitals": lambda text: add_noise(text).upper(),
}

_PUNCTUATION = regex.compile(r"\p{P}+")


@dataclass(frozen=True)
class Probes:
    """BLEU of the `network` alone, and without case and punctuation for each style of input."""

    network: Counts
    styles: dict[str, Counts]

    def figures(self, served: float, rows: Sequence[int]) -> dict[str, float]:
        network = self.network.score(rows)
        styles = {style: counts.score(rows) for style, counts in self.styles.items()}
        return {
            "bleu_bare_network": network,
            "serving_loss": network - served,
            "robustness_loss": styles["tidy"] - min(styles[style] for style in STYLES),
            **{f"robustness_bleu_{style}": score for style, score in styles.items()},
        }


@dataclass(frozen=True)
class Scored(Result):
    """A translated set. `one_reference` has a row per pair; the other counts, per sentence."""

    pairs: Sequence[Pair]
    pair_outputs: list[str]
    one_reference: Counts
    probes: Probes | None

    def figures(self, resamples: int) -> dict[str, Any]:
        """Scores of the whole and, when there are several, of each direction."""
        sentence_rows = rows_by(sentence.direction for sentence in self.sentences)
        pair_rows = rows_by(row.direction for row in one_reference(self.pairs))
        figures = self._figures(range(len(self.sentences)), range(len(self.pairs)), resamples)
        if len(sentence_rows) > 1:
            figures["directions"] = {
                direction: self._figures(rows, pair_rows[direction], resamples)
                for direction, rows in sorted(sentence_rows.items())
            }
        return figures

    def signatures(self) -> dict[str, str]:
        return super().signatures() | {"bleu_one_reference": self.one_reference.signature}

    def _figures(self, rows: Sequence[int], pairs: Sequence[int], resamples: int) -> dict[str, Any]:
        figures = {
            **self.scores(resamples, rows),
            "bleu_one_reference": self.one_reference.score(pairs),
            **(self.probes.figures(self.bleu.score(rows), rows) if self.probes else {}),
            "sentences": len(rows),
            "pairs": len(pairs),
        }
        return {name: round(value, 2) for name, value in figures.items()}


def score(
    translator: FolderTranslator,
    pairs: Sequence[Pair],
    tokenizer: str | None = None,
    probe: bool = True,
) -> Scored:
    """Translate and score the pairs. To `probe` takes three more translations of each source."""
    sentences, rows = group_references(pairs), one_reference(pairs)
    outputs = translate_sentences(translator, sentences)
    found = {(s.source, s.direction): text for s, text in zip(sentences, outputs, strict=True)}
    pair_outputs = [found[row.source, row.direction] for row in rows]
    result = score_outputs(outputs, sentences, tokenizer)
    return Scored(
        **vars(result),
        pairs=pairs,
        pair_outputs=pair_outputs,
        one_reference=bleu_counts(pair_outputs, rows, tokenizer),
        probes=_probe(translator, result, tokenizer) if probe else None,
    )


def _probe(translator: FolderTranslator, served: Result, tokenizer: str | None) -> Probes:
    sentences = served.sentences
    typed = {style: translate_sentences(translator, retype(sentences, style)) for style in STYLES}
    return Probes(
        bleu_counts(translate_sentences(translator, sentences, bare=True), sentences, tokenizer),
        {
            style: bleu_counts(texts, sentences, tokenizer, _fold)
            for style, texts in {"tidy": served.outputs, **typed}.items()
        },
    )


def retype(sentences: Sequence[Sentence], style: str) -> list[Sentence]:
    return [each._replace(source=STYLES[style](each.source)) for each in sentences]


def _fold(text: str) -> str:
    """Without case and punctuation, since a translation may well mirror its source's."""
    return _PUNCTUATION.sub("", text.casefold())
