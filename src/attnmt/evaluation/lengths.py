"""BLEU by the length of the source sentence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from attnmt.evaluation.metrics import Counts
from attnmt.evaluation.sentences import Sentence
from attnmt.inference.alignment import words

EDGES = (4, 6, 8, 10, 13, 16, 20, 30, 50)
FEWEST = 20


def word_count(text: str) -> int:
    return len(words(text))


def buckets(lengths: np.ndarray) -> list[np.ndarray]:
    """Rows by rising length. A bucket grows until it, and what is left, hold enough to score."""
    groups = []
    left = np.arange(len(lengths))
    for edge in EDGES:
        short = lengths[left] <= edge
        if min(short.sum(), (~short).sum()) >= FEWEST:
            groups.append(left[short])
            left = left[~short]
    return [*groups, left]


def bleu_by_length(sentences: Sequence[Sentence], bleu: Counts) -> pd.DataFrame:
    """Columns: words (a range, such as 5-6), sentences, bleu."""
    lengths = np.array([word_count(sentence.source) for sentence in sentences])
    table = []
    for rows in buckets(lengths):
        shortest, longest = lengths[rows].min(), lengths[rows].max()
        label = f"{shortest}–{longest}" if shortest < longest else str(longest)
        table.append({"words": label, "sentences": len(rows), "bleu": round(bleu.score(rows), 2)})
    return pd.DataFrame(table)
