"""From attention between tokens to attention between the words that a reader sees."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import regex

# Words end at spaces, as alignment files have it. Scripts without spaces go by character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def token_shares(ends: Sequence[int], inner: Sequence[str], outer: Sequence[str]) -> np.ndarray:
    """[tokens, words]: which words of the `outer` text each token of the `inner` text stands for.

    The two texts are given in corresponding parts, and `ends` says where each token ends in the
    inner one. Where a part's two forms differ in length, its tokens share all its words.
    """
    text = "".join(outer)
    spans = [match.span() for match in _WORD.finditer(text)]
    word_at = np.full(len(text) + 1, -1)
    for number, (start, end) in enumerate(spans):
        word_at[start:end] = number
    inner_ends, outer_ends = (list(accumulate(map(len, parts))) for parts in (inner, outer))

    shares = np.zeros((len(ends), len(spans)), np.float32)
    for token, end in enumerate(ends):
        part = min(int(np.searchsorted(inner_ends, end)), len(inner) - 1)
        stop = outer_ends[part]
        start = stop - len(outer[part])
        if len(inner[part]) == len(outer[part]):
            stop -= inner_ends[part] - end
            start = max(start, stop - max(1, end - (ends[token - 1] if token else 0)))
        covered = word_at[start:stop]
        shares[token, covered[covered >= 0]] = 1
    return shares / np.maximum(shares.sum(1, keepdims=True), 1)
