"""Which pairs share a sentence, as the model would see it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import regex

from attnmt.common.folding import sentence_hashes
from attnmt.corpus.frames import SIDES
from attnmt.text.spans import find_spans

# This cuts after abbreviations too. It does so wherever the sentence stands, so its parts match.
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?:[\p{Pe}\p{Pf}\"'*]*+\s|(?<=[。！？])(?=.))")
_TAG = regex.compile(r"</?[A-Za-z][^<>]*+>")
_NOT_LETTER = regex.compile(r"[^\p{L}\p{M}]+")

# A sentence inside a paragraph counts if its letters take this many bytes, which "Mr." does not.
MIN_BYTES = 5
# The same in a dev or test set that the user gives. There every match costs a training pair, and
# "Amen." or "she said." would cost hundreds.
MIN_BYTES_GIVEN = 20


def sentence_keys(
    pairs: pd.DataFrame, min_bytes: int = MIN_BYTES, sides: Sequence[str] = SIDES
) -> pd.DataFrame:
    """The hashes of what each pair says on either side: each `key`, and its `row` by the index.

    A row has those of its two texts, of the same without tags or with spans masked, and of each
    sentence in them. All ignore case, accents, punctuation and spacing. `pairs` must have hashes.
    """
    found = [
        (row, form)
        for side in sides
        for row, text in zip(pairs.index, pairs[side].tolist(), strict=True)
        for form in _forms(text, min_bytes)
    ]
    rows = [*[pairs.index] * len(sides), np.array([row for row, _ in found], np.int32)]
    keys = [*(pairs[f"{side}_hash"] for side in sides), sentence_hashes(form for _, form in found)]
    return pd.DataFrame({"row": np.concatenate(rows).astype(np.int32), "key": np.concatenate(keys)})


def overlapping(keys: Iterable[pd.DataFrame], others: Iterable[pd.DataFrame]) -> np.ndarray:
    """The rows that have one of these `keys` in common with the `others`. Some come twice."""
    known = pd.Index(np.concatenate([np.zeros(0, np.uint64), *(each["key"] for each in others)]))
    known = known.unique()
    rows = (each["row"][known.get_indexer(each["key"]) >= 0] for each in keys)
    return np.concatenate([np.zeros(0, np.int32), *rows])


def _forms(text: str, min_bytes: int) -> Iterator[str]:
    if "<" in text and (plain := _TAG.sub(" ", text)) != text and plain.strip():
        yield (text := plain)
    if spans := find_spans(text):
        starts, ends = zip(*spans, strict=True)
        between = zip((0, *ends), (*starts, len(text)), strict=True)
        yield (text := "0".join(text[start:end] for start, end in between))
    if len(parts := _SENTENCE_END.split(text)) > 1:
        yield from (part for part in parts if len(_NOT_LETTER.sub("", part).encode()) >= min_bytes)
