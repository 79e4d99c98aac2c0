"""A test set by source sentence: each one once, with all of its translations as references."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from attnmt.common.pairs import Pair

if TYPE_CHECKING:
    from attnmt.translator import Translator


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


def rows_by(labels: Iterable[str]) -> dict[str, list[int]]:
    """The positions at which each label occurs."""
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[label].append(row)
    return dict(rows)


def translate_sentences(translator: Translator, sentences: Sequence[Sentence]) -> list[str]:
    """Translate each sentence into its own target language."""
    outputs = [""] * len(sentences)
    for language, rows in rows_by(sentence.target_lang for sentence in sentences).items():
        texts = translator.translate([sentences[row].source for row in rows], to=language)
        for row, text in zip(rows, texts, strict=True):
            outputs[row] = text
    return outputs
