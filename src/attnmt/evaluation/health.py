"""Tells a broken model from a weak one, and a toy from both.

A low score alone is no fault: a sound model of a small corpus can score BLEU 2. So each check holds
the model against a baseline on the same sentences. docs/evaluation.md has the figures behind the
thresholds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import mean
from typing import TYPE_CHECKING

import numpy as np
import regex

from attnmt.common.languages import base_language, language_name
from attnmt.common.pairs import Pair
from attnmt.corpus import synthetic
from attnmt.corpus.identify import other_language
from attnmt.corpus.preprocessed import is_escaped
from attnmt.evaluation.metrics import Result, bleu_counts, chrf_counts, score_outputs
from attnmt.evaluation.sentences import Sentence, one_reference, rows_by, translate_sentences

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator
    from attnmt.model.bundle import Bundle

SAMPLE = 2000  # Evenly spaced dev pairs, as in training's validation.
TOY_PAIRS = 2000  # The default split gives a smaller corpus under 100 dev pairs.
MIN_SENTENCES = 10
BLEU_OVER_COPY = 1.0
CHRF_OVER_MISMATCHED = 4.0
# Serving is at fault if it keeps less than this share of training's BLEU, and loses this much.
SERVED_SHARE, SERVED_LOSS = 2 / 3, 2.0

_WORD = regex.compile(r"\p{L}+")
_UNDERTRAINED = (
    "Likely causes: too few training steps or pairs, or a corpus whose two sides are not aligned"
)


@dataclass(frozen=True)
class Health:
    """`faults` keep a model from being champion. A `toy` has none: `notes` hold what was found."""

    faults: list[str]
    toy: bool
    notes: list[str]
    dev: dict[str, float] = field(default_factory=dict)

    def lines(self) -> list[str]:
        heading = ["THIS MODEL IS BROKEN, and will not become champion:"] * bool(self.faults)
        return [*self.notes, *heading, *(f"- {fault}" for fault in self.faults)]


def check_health(translator: FolderTranslator, pairs: Sequence[Pair]) -> Health:
    """Check the model as it is served, on held-out `pairs`: its dev set, if it has one."""
    bundle = translator.bundle
    toy = _why_toy(bundle, pairs)
    notes = [f"This is a toy model, whose scores say nothing of real text: {toy}."] * bool(toy)
    if not pairs:
        return Health([], bool(toy), notes)
    rows = np.linspace(0, len(pairs) - 1, min(len(pairs), SAMPLE)).round().astype(int).tolist()
    sentences = one_reference(pairs[row] for row in rows)
    outputs = translate_sentences(translator, sentences)
    faults, dev = [], {}
    if (trained := training_bleu(bundle)) is not None:
        served = _validation_bleu(outputs, sentences)
        dev = {"bleu": served, "chrf": chrf_counts(outputs, sentences).score()}
        dev |= {"bleu_in_training": trained, "sentences": len(sentences)}
        notes.append(
            f"Dev BLEU with one reference is {served:.1f} as served. Training measured "
            f"{trained:.1f}, by greedy search and without the handling of text."
        )
        if is_escaped(each.references[0] for each in sentences):
            notes[-1] += " It also counted entities such as &apos; as several tokens."
        elif served < min(SERVED_SHARE * trained, trained - SERVED_LOSS):
            faults.append(
                f"It is served far below what training measured: dev BLEU {served:.1f} against "
                f"{trained:.1f}. {_serving_cause(translator, outputs, sentences, trained)}."
            )
    directions = rows_by(sentence.direction for sentence in sentences)
    # The faults of a model that is served wrongly would be laid at the network's door.
    for direction, rows in () if faults else directions.items():
        result = score_outputs([outputs[row] for row in rows], [sentences[row] for row in rows])
        if len(rows) >= MIN_SENTENCES and (fault := next(_faults(result), None)):
            faults.append(f"{direction}: {fault}." if len(directions) > 1 else f"{fault}.")
    dev = {name: round(value, 2) for name, value in dev.items()}
    return Health([], True, notes + faults, dev) if toy else Health(faults, False, notes, dev)


def training_bleu(bundle: Bundle) -> float | None:
    """The dev BLEU that training measured for the weights that it kept."""
    return bundle.best_validation().get("dev_bleu")


def _faults(result: Result) -> Iterator[str]:
    """What is wrong in one direction, the most telling first."""
    sentences, outputs = result.sentences, result.outputs
    sources = [sentence.source for sentence in sentences]
    bleu, chrf = result.bleu.score(), result.chrf.score()
    copy = score_outputs(sources, sentences)

    references = [sentence.references[0] for sentence in sentences]
    as_references = [each._replace(references=[each.source]) for each in sentences]
    changed, needed = (
        100 - chrf_counts(texts, as_references).score() for texts in (outputs, references)
    )
    if changed <= needed / 4:
        yield (
            f"It copies its source: chrF {chrf:.1f}, where a plain copy scores "
            f"{copy.chrf.score():.1f}. Likely cause: untranslated rows in the corpus"
        )
    target = sentences[0].target_lang
    # A corpus may be one that the identifier is wrong about, whose check the user turned off.
    if found := other_language(outputs, target):
        if other_language(references, target) != found:
            yield (
                f"It writes {language_name(found)}, not {language_name(target)}. Likely cause: "
                "training files with other languages or another order of columns than the dev set"
            )
        elif other_language(sources, sentences[0].source_lang) == base_language(target):
            yield (
                f"It writes {language_name(found)}, not {language_name(target)}. Likely cause: "
                "the corpus's columns are swapped, which corpus.columns mends"
            )
    if chrf <= copy.chrf.score() and bleu < copy.bleu.score() + BLEU_OVER_COPY:
        yield (
            f"It is no better than copying its source: BLEU {bleu:.1f} and chrF {chrf:.1f}, "
            f"against {copy.bleu.score():.1f} and {copy.chrf.score():.1f}. {_UNDERTRAINED}"
        )
    if chrf < (mismatched := _mismatched_chrf(result)) + CHRF_OVER_MISMATCHED:
        yield (
            f"Its output has little to do with its source: chrF {chrf:.1f}, and {mismatched:.1f} "
            f"against the references of other sentences. {_UNDERTRAINED}"
        )


def _mismatched_chrf(result: Result) -> float:
    """The chrF of each output against the reference of another source of about the same length.

    Where the scripts differ, a copy scores 0, and this is the baseline that noise does not beat.
    """
    rows = list({sentence.source: row for row, sentence in enumerate(result.sentences)}.values())
    np.random.default_rng(0).shuffle(rows)  # Neighbours in a file are often alike.
    rows.sort(key=lambda row: len(result.sentences[row].source))
    outputs = [result.outputs[row] for row in [*rows[1:], rows[0]]]
    return chrf_counts(outputs, [result.sentences[row] for row in rows]).score()


def _validation_bleu(
    outputs: Sequence[str], sentences: Sequence[Sentence], fold: Callable[[str], str] = str
) -> float:
    """BLEU as training's validation takes it: the mean over the target languages."""
    counts = bleu_counts(outputs, sentences, fold=fold)
    return mean(map(counts.score, rows_by(each.target_lang for each in sentences).values()))


def _serving_cause(
    translator: FolderTranslator, outputs: list[str], sentences: list[Sentence], trained: float
) -> str:
    """The first difference from training whose removal brings the score back."""
    enough = SERVED_SHARE * trained
    if (temperature := translator.decoding.temperature) is not None:
        return f"Likely cause: decode.temperature is {temperature}, so it samples its words"
    if (bleu := _validation_bleu(outputs, sentences, str.casefold)) >= enough:
        return f"Likely cause: its output is in the wrong case; ignoring case, it scores {bleu:.1f}"
    bare = translate_sentences(translator, sentences, bare=True)
    if (bleu := _validation_bleu(bare, sentences)) >= enough:
        return f"Likely cause: the handling of text; the network alone scores {bleu:.1f}"
    length = sum(map(len, outputs)) / sum(len(each.references[0]) for each in sentences)
    if not 0.75 < length < 1.33:
        return (
            f"Likely cause: decode.length_penalty or decode.beam, as its output is {length:.0%} "
            "of the references' length"
        )
    return "Likely cause: the int8 export; try decode.exact: true"


def _why_toy(bundle: Bundle, pairs: Sequence[Pair]) -> str | None:
    if not pairs:
        return "no sentences were held out"
    words = [word for pair in pairs for word in _WORD.findall(pair.source.lower())]
    if words and mean(word in _synthetic_words() for word in words) > 0.95:
        return "its corpus is synthetic"
    if not bundle.parent and (count := bundle.data["train"]["pairs"]) < TOY_PAIRS:
        return f"it was trained on only {count:,} pairs"
    return None


@cache
def _synthetic_words() -> set[str]:
    """The synthetic corpus is known by its words, as a model folder does not name its corpus."""
    return set(_WORD.findall(str(synthetic.generate(1000, seed=0)).lower()))
