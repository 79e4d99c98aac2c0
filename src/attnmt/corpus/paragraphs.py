"""Splits pairs that are too long into pairs of sentences, where the sentences line up."""

from itertools import pairwise

import numpy as np
import pandas as pd
import sentencex

from attnmt.common.languages import base_language
from attnmt.common.pairs import Pair
from attnmt.corpus import filters
from attnmt.corpus.config import CleanConfig
from attnmt.corpus.frames import SIDES, rows_of, with_texts
from attnmt.text.spans import find_spans, inside

# Tighter than for a row of the corpus, as nobody has said that these two belong together.
MAX_LENGTH_RATIO = 1.6


def split_paragraphs(
    pairs: pd.DataFrame, config: CleanConfig, usual: np.ndarray
) -> tuple[pd.DataFrame, int]:
    """The chunk with sentence pairs in place of each long paragraph, and how many were split.

    Sentences line up if both sides have as many, and each two agree in numbers, and in length by
    the `usual_ratios`.
    """
    pieces = _aligned_sentences(pairs[filters.too_long(pairs, config)], usual)
    if not len(split := pieces.index.unique()):
        return pairs, 0
    return pd.concat([pairs.drop(split), pieces]).sort_index(kind="stable"), len(split)


def _aligned_sentences(paragraphs: pd.DataFrame, usual: np.ndarray) -> pd.DataFrame:
    """The sentence pairs of the paragraphs that line up, each under its paragraph's index."""
    origins, all_sources, all_targets = [], [], []
    for origin, pair in zip(paragraphs.index, rows_of(paragraphs, *Pair._fields), strict=True):
        sources, targets = sentences(pair[0], pair[2]), sentences(pair[1], pair[3])
        if len(sources) == len(targets) > 1 and not any(
            map(filters.numbers_disagree, sources, targets, strict=True)
        ):
            origins += [origin] * len(sources)
            all_sources += sources
            all_targets += targets
    pieces = with_texts(paragraphs.drop(columns=list(SIDES)).loc[origins], all_sources, all_targets)
    return pieces.drop(pieces.index[filters.mismatched(pieces, usual, MAX_LENGTH_RATIO)])


def sentences(text: str, code: str) -> list[str]:
    """The text's sentences. None ends inside code, a link or a number."""
    within, cuts, end = inside(find_spans(text, joined=False)), [0], 0
    for sentence in filter(None, map(str.strip, sentencex.segment(base_language(code), text))):
        if (start := text.find(sentence, end)) >= 0:
            end = start + len(sentence)
            cuts += [end] * (end not in within)
    found = (text[start:stop].strip() for start, stop in pairwise([*cuts, len(text)]))
    return list(filter(None, found))
