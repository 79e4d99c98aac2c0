"""Translate a test set, and work out every figure that is reported for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import regex

from attnmt.common.folding import add_noise
from attnmt.common.pairs import Pair
from attnmt.evaluation.metrics import Counts, bleu_counts, chrf_counts, margin
from attnmt.evaluation.sentences import Sentence, group_references, rows_by, translate_sentences

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator

# Noisy input: no accents, no full stop, and all lower case or all capitals.
STYLES: dict[str, Callable[[str], str]] = {
    "lower_case": add_noise,
    "capitals": lambda text: add_noise(text).upper(),
}

_PUNCTUATION = regex.compile(r"\p{P}+")


@dataclass(frozen=True)
class Scored:
    """A translated test set. `one_reference` has a row per pair; the rest, per sentence."""

    pairs: Sequence[Pair]
    pair_outputs: list[str]
    one_reference: Counts
    sentences: list[Sentence]
    outputs: list[str]
    bleu: Counts
    chrf: Counts
    network: Counts
    bare: dict[str, Counts]

    def figures(self, resamples: int) -> dict[str, Any]:
        """Scores of the whole and, when there are several, of each direction."""
        sentence_rows = rows_by(sentence.direction for sentence in self.sentences)
        pair_rows = rows_by(_alone(pair).direction for pair in self.pairs)
        figures = self._figures(range(len(self.sentences)), range(len(self.pairs)), resamples)
        if len(sentence_rows) > 1:
            figures["directions"] = {
                direction: self._figures(rows, pair_rows[direction], resamples)
                for direction, rows in sorted(sentence_rows.items())
            }
        return figures

    def signatures(self) -> dict[str, str]:
        return {
            "bleu": self.bleu.signature,
            "chrf": self.chrf.signature,
            "bleu_one_reference": self.one_reference.signature,
        }

    def _figures(self, rows: Sequence[int], pairs: Sequence[int], resamples: int) -> dict[str, Any]:
        bare = {style: counts.score(rows) for style, counts in self.bare.items()}
        figures = {
            "bleu": self.bleu.score(rows),
            "bleu_ci": margin(self.bleu.resampled(resamples, rows)),
            "chrf": self.chrf.score(rows),
            "chrf_ci": margin(self.chrf.resampled(resamples, rows)),
            "bleu_one_reference": self.one_reference.score(pairs),
            "bleu_bare_network": self.network.score(rows),
            "serving_loss": self.network.score(rows) - self.bleu.score(rows),
            "robustness_loss": bare["tidy"] - min(bare[style] for style in STYLES),
            **{f"robustness_bleu_{style}": score for style, score in bare.items()},
            "sentences": len(rows),
            "pairs": len(pairs),
        }
        return {name: round(value, 2) for name, value in figures.items()}


def score(
    translator: FolderTranslator, pairs: Sequence[Pair], tokenizer: str | None = None
) -> Scored:
    """Each source is translated once, however many pairs it is in, and once in each style."""
    sentences = group_references(pairs)
    outputs = translate_sentences(translator, sentences)
    found = {(s.source, s.direction): text for s, text in zip(sentences, outputs, strict=True)}
    rows = [_alone(pair) for pair in pairs]
    pair_outputs = [found[row.source, row.direction] for row in rows]

    typed = {style: translate_sentences(translator, retype(sentences, style)) for style in STYLES}
    return Scored(
        pairs=pairs,
        pair_outputs=pair_outputs,
        one_reference=bleu_counts(pair_outputs, rows, tokenizer),
        sentences=sentences,
        outputs=outputs,
        bleu=bleu_counts(outputs, sentences, tokenizer),
        chrf=chrf_counts(outputs, sentences),
        network=bleu_counts(
            translate_sentences(translator, sentences, bare=True), sentences, tokenizer
        ),
        bare={
            style: bare_counts(texts, sentences, tokenizer)
            for style, texts in {"tidy": outputs, **typed}.items()
        },
    )


def _alone(pair: Pair) -> Sentence:
    """The pair as a sentence with one reference."""
    return Sentence(pair.source, [pair.target], pair.source_lang, pair.target_lang)


def retype(sentences: Sequence[Sentence], style: str) -> list[Sentence]:
    return [each._replace(source=STYLES[style](each.source)) for each in sentences]


def bare_counts(
    outputs: Sequence[str], sentences: Sequence[Sentence], tokenizer: str | None
) -> Counts:
    """BLEU without case and punctuation, since a translation may well mirror its source's."""
    bare = [each._replace(references=list(map(_bare, each.references))) for each in sentences]
    return bleu_counts(list(map(_bare, outputs)), bare, tokenizer)


def _bare(text: str) -> str:
    return _PUNCTUATION.sub("", text.casefold())
