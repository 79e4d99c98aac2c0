"""A test set: which pairs it has, and each source once, with its translations as references."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from attnmt.common.pairs import Pair, read_pairs

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator
    from attnmt.model.bundle import Bundle

MOST_TRAINING_PAIRS = 1000


class Sentence(NamedTuple):
    source: str
    references: list[str]
    source_lang: str
    target_lang: str

    @property
    def direction(self) -> str:
        return f"{self.source_lang}-{self.target_lang}"


def group_references(pairs: Iterable[Pair]) -> list[Sentence]:
    """One sentence per source and direction, in order of first appearance."""
    references = defaultdict(list)
    for source, target, source_lang, target_lang in pairs:
        references[source, source_lang, target_lang].append(target)
    return [
        Sentence(source, targets, source_lang, target_lang)
        for (source, source_lang, target_lang), targets in references.items()
    ]


def one_reference(pairs: Iterable[Pair]) -> list[Sentence]:
    """One sentence per pair, as sacreBLEU reads a file of references."""
    return [Sentence(source, [target], *direction) for source, target, *direction in pairs]


def rows_by(labels: Iterable[str]) -> dict[str, list[int]]:
    """The positions at which each label occurs."""
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[label].append(row)
    return dict(rows)


def translate_sentences(
    translator: FolderTranslator, sentences: Sequence[Sentence], bare: bool = False
) -> list[str]:
    """Translate each source once, into its own language: as served, or by the `bare` network."""
    outputs = [""] * len(sentences)
    for language, rows in rows_by(sentence.target_lang for sentence in sentences).items():
        sources = list(dict.fromkeys(sentences[row].source for row in rows))
        if bare:
            texts = translator.translate_bare(sources, language)
        else:  # `translate` would log its doubts, by numbers that are no file's lines.
            texts = [best.text for (best,) in translator.details(sources, language, scored=False)]
        found = dict(zip(sources, texts, strict=True))
        for row in rows:
            outputs[row] = found[sentences[row].source]
    return outputs


@dataclass(frozen=True)
class Selection:
    """`left_out` counts the test pairs that the model's parent or teacher had seen."""

    pairs: list[Pair]
    held_out: bool
    left_out: int

    def notes(self) -> list[str]:
        notes = []
        if self.left_out:
            notes.append(
                f"Test pairs left out, as a parent or teacher saw them: {self.left_out:,}."
            )
        if not self.held_out:
            notes.append(
                "There are no held-out test pairs, so the model was scored on what it was "
                "trained on. These scores mean nothing."
            )
        return notes


def new_to_parent(bundle: Bundle, pairs: list[Pair]) -> list[Pair]:
    """Without what the model's parent or teacher saw. `clean` keeps the rest out of training."""
    if not (bundle.learnt_from_a_model and pairs):
        return pairs
    return [pair for pair, seen in zip(pairs, bundle.seen(pairs), strict=True) if not seen]


def select_pairs(bundle: Bundle, folder: Path) -> Selection:
    """The test pairs in `folder` that are new to the model; failing those, training pairs."""
    test = list(read_pairs(folder / "test.tsv"))
    unseen = new_to_parent(bundle, test)
    pairs = unseen or list(islice(read_pairs(folder / "train.tsv"), MOST_TRAINING_PAIRS))
    return Selection(pairs, held_out=bool(unseen), left_out=len(test) - len(unseen))
