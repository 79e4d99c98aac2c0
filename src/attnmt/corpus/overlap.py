"""Which pairs share a sentence, as the model would see it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import regex

from attnmt.common.folding import sentence_hashes
from attnmt.corpus.frames import CHUNK_ROWS, SIDES, map_chunks
from attnmt.text.spans import find_spans

# This cuts after abbreviations too. It does so wherever the sentence stands, so its parts match.
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?:[\p{Pe}\p{Pf}\"'*]*+\s|(?<=[。！？])(?=.))")
_NOT_LETTER = regex.compile(r"[^\p{L}\p{M}]+")

# A sentence inside a paragraph counts if its letters take this many bytes, which "Mr." does not.
MIN_BYTES = 5
# The same in a dev or test set that the user gives. There every match costs a training pair, and
# "Amen." or "she said." would cost hundreds.
MIN_BYTES_GIVEN = 20


def sentence_keys(pairs: pd.DataFrame, min_bytes: int = MIN_BYTES) -> pd.Series:
    """The hashes of what each row says on either side, indexed by the row's position.

    A row has those of its two texts, of the same with spans masked, and of each sentence in them.
    All ignore case, accents, punctuation and spacing.
    """
    keys = [pd.Series(pairs[f"{side}_hash"].to_numpy()) for side in SIDES]
    for side in SIDES:
        chunks = map_chunks(partial(_other_keys, min_bytes=min_bytes), pairs[side])
        keys += [each.set_axis(each.index + n * CHUNK_ROWS) for n, each in enumerate(chunks)]
    return pd.concat(keys)


def overlapping(keys: pd.Series, others: pd.Series) -> np.ndarray:
    """Which of the rows that have these `keys` share one with the `others`."""
    found = np.zeros(keys.index.max() + 1 if len(keys) else 0, bool)
    found[keys.index[keys.isin(others.to_numpy())]] = True
    return found


def select(keys: pd.Series, chosen: np.ndarray) -> pd.Series:
    """The keys of the `chosen` rows, indexed by their positions among themselves."""
    kept = keys[chosen[keys.index]]
    return kept.set_axis((np.cumsum(chosen) - 1)[kept.index])


def _other_keys(texts: list[str], min_bytes: int) -> pd.Series:
    found = [(row, form) for row, text in enumerate(texts) for form in _forms(text, min_bytes)]
    rows = np.array([row for row, _ in found], np.int64)
    return pd.Series(sentence_hashes(form for _, form in found), rows)


def _forms(text: str, min_bytes: int) -> Iterator[str]:
    if spans := find_spans(text):
        starts, ends = zip(*spans, strict=True)
        between = zip((0, *ends), (*starts, len(text)), strict=True)
        yield (text := "0".join(text[start:end] for start, end in between))
    if len(parts := _SENTENCE_END.split(text)) > 1:
        yield from (part for part in parts if len(_NOT_LETTER.sub("", part).encode()) >= min_bytes)
