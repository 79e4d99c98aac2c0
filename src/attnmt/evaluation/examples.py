"""Sentences worth a look: the best and worst translations, and a few for heat maps."""

import textwrap
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from attnmt.evaluation.canvas import FAINT, PALE, canvas
from attnmt.evaluation.heatmap import MAX_WORDS
from attnmt.evaluation.lengths import word_count
from attnmt.evaluation.scores import Scored
from attnmt.evaluation.sentences import Sentence
from attnmt.inference.results import Attention

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator

LEGIBLE_WORDS = range(5, 13)
COLUMN_WIDTH = 44  # In Latin letters.


def best_and_worst(scored: Scored, count: int) -> dict[str, pd.DataFrame]:
    """By sentence chrF. Of equal scores the longest comes first, as it says the most."""
    table = pd.DataFrame(
        {
            "source": [sentence.source for sentence in scored.sentences],
            "translation": scored.outputs,
            "reference": list(map(_nearest, scored.outputs, scored.sentences, strict=True)),
            "chrF": scored.chrf.sentence_scores(),
        }
    )
    table = table.sort_values("source", key=lambda texts: -texts.str.len(), kind="stable")
    best = table.sort_values("chrF", ascending=False, kind="stable").head(count)
    worst = table.drop(best.index).sort_values("chrF", kind="stable").head(count)
    return {name: rows for name, rows in {"Best": best, "Worst": worst}.items() if len(rows)}


def for_heat_maps(sentences: Sequence[Sentence], count: int) -> list[Sentence]:
    """Sentences of a legible length, picked blind to how well they were translated."""
    order = np.random.default_rng(0).permutation(len(sentences))
    shuffled = [sentences[row] for row in order.tolist()]
    return sorted(shuffled, key=lambda each: _distance_from_legible(each.source))[:count]


def attention_of(translator: FolderTranslator, sentence: Sentence) -> Attention | None:
    """The attention behind the model's translation, if it is fit to draw."""
    [[best]] = translator.details([sentence.source], to=sentence.target_lang, attention=True)
    shape = best.attention.weights.shape if best.attention else (0, 0)
    return best.attention if min(shape) > 0 and max(shape) <= MAX_WORDS else None


def draw_examples(tables: dict[str, pd.DataFrame], path: Path) -> None:
    """The tables as a picture, which is the one form in which DVC shows text."""
    rows = []
    for name, table in tables.items():
        rows.append(([f"{name}: source", "translation", "reference", "chrF"], True))
        for *texts, chrf in table.itertuples(index=False):
            rows.append(([*map(_wrap, texts), f"{chrf:.0f}"], False))
    heights = [max(text.count("\n") for text in cells) + 1.7 + head for cells, head in rows]
    texts = [text for cells, _ in rows for text in cells]
    with canvas(path, (11, 0.17 * sum(heights) + 0.1), texts) as figure:
        figure.set_layout_engine("none")
        axes = figure.add_axes((0.015, 0, 0.97, 1), xlim=(0, 1), ylim=(sum(heights) + 0.5, 0))
        axes.set_axis_off()
        for (cells, head), bottom in zip(rows, np.cumsum(heights), strict=True):
            lines = max(text.count("\n") for text in cells) + 1
            for x, text in zip((0, 0.32, 0.64, 0.96), cells, strict=True):
                weight = "bold" if head else "normal"
                axes.text(x, bottom - lines - 0.3, text, size=9, va="top", weight=weight)
            axes.axhline(bottom, color=FAINT if head else PALE, linewidth=0.8)


def _nearest(output: str, sentence: Sentence) -> str:
    """The reference that is most like the output."""
    if len(sentence.references) == 1:
        return sentence.references[0]
    return get_close_matches(output, sentence.references, n=1, cutoff=0)[0]


def _distance_from_legible(text: str) -> int:
    words = word_count(text)
    return max(0, LEGIBLE_WORDS[0] - words, words - LEGIBLE_WORDS[-1])


def _wrap(text: str) -> str:
    """Three lines at most. Chinese, Japanese and Korean letters are twice as wide."""
    cells = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
    width = COLUMN_WIDTH * len(text) // cells if text else COLUMN_WIDTH
    return textwrap.fill(text, width, max_lines=3, placeholder="…")
