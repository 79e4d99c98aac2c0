"""Splits pairs that are too long into pairs of sentences, where the sentences line up."""

from itertools import pairwise

import numpy as np
import pandas as pd
import sentencex

from attnmt.common.languages import base_language
from attnmt.common.pairs import Pair
from attnmt.corpus import filters
from attnmt.corpus.config import CleanConfig
from attnmt.corpus.frames import CHUNK_ROWS, pairs_of, to_frame
from attnmt.text.spans import find_spans, inside

# Tighter than for a row of the corpus, as nobody has said that these two belong together.
MAX_LENGTH_RATIO = 1.6


def split_paragraphs(pairs: pd.DataFrame, config: CleanConfig) -> tuple[pd.DataFrame, int]:
    """The table with sentence pairs in place of each long paragraph, and how many were split.

    Sentences line up if both sides have as many, and each two agree in length and in numbers.
    """
    pairs = pairs.reset_index(drop=True)
    rows = np.flatnonzero(filters.too_long(pairs, config))
    if not len(rows):
        return pairs, 0
    usual = filters.usual_ratios(pairs)
    chunks = np.array_split(rows, len(rows) // CHUNK_ROWS + 1)
    pieces = pd.concat([_aligned_sentences(pairs.iloc[chunk], usual) for chunk in chunks])
    if not len(split := pieces.index.unique()):
        return pairs, 0
    whole = pd.concat([pairs.drop(split), pieces])
    return whole.sort_index(kind="stable", ignore_index=True), len(split)


def _aligned_sentences(paragraphs: pd.DataFrame, usual: np.ndarray) -> pd.DataFrame:
    """The sentence pairs of the paragraphs that line up, each under its paragraph's index."""
    rows, origins = [], []
    places = paragraphs[["file", "line"]].itertuples(name=None)
    for (origin, file, line), pair in zip(places, pairs_of(paragraphs), strict=True):
        sources, targets = sentences(pair[0], pair[2]), sentences(pair[1], pair[3])
        if len(sources) == len(targets) > 1 and not any(
            map(filters.numbers_disagree, sources, targets, strict=True)
        ):
            rows += [
                (file, line, Pair(*two, *pair[2:])) for two in zip(sources, targets, strict=True)
            ]
            origins += [origin] * len(sources)
    pieces = to_frame(rows).set_axis(pd.Index(origins, dtype=np.int64))
    mismatched = filters.mismatched(pieces, usual[pieces.index], MAX_LENGTH_RATIO)
    return pieces.drop(pieces.index[mismatched])


def sentences(text: str, code: str) -> list[str]:
    """The text's sentences. None ends inside code, a link or a number."""
    within, cuts, end = inside(find_spans(text, joined=False)), [0], 0
    for sentence in filter(None, map(str.strip, sentencex.segment(base_language(code), text))):
        if (start := text.find(sentence, end)) >= 0:
            end = start + len(sentence)
            cuts += [end] * (end not in within)
    found = (text[start:stop].strip() for start, stop in pairwise([*cuts, len(text)]))
    return list(filter(None, found))
