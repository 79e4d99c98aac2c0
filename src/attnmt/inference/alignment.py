"""From attention between tokens to attention between the words that a reader sees."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import regex

from attnmt.decoding.searcher import Searcher
from attnmt.inference.results import Attention
from attnmt.inference.segment import Candidate, Line, Segment
from attnmt.text.tokenizer import Tokenizer

# A line's attention is one dense matrix.
MAX_ALIGNED_WORDS = 2_000
# Words end at spaces, as alignment files have it. Scripts without spaces go by character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def align(segments: Sequence[Segment], searcher: Searcher, tokenizer: Tokenizer) -> None:
    """Fill in the attention of each restored candidate, by forced decoding."""
    pairs = [(segment, candidate) for segment in segments for candidate in segment.candidates]
    sources = [segment.task.source for segment, _ in pairs]
    targets = [candidate.hypothesis.tokens for _, candidate in pairs]
    tagged = len(tokenizer.targets) > 1
    for (segment, candidate), weights in zip(
        pairs, searcher.attention(sources, targets), strict=True
    ):
        read = segment.protected.parts()
        ends = tokenizer.source.token_ends(segment.task.source[tagged:-1], "".join(read))
        columns = _token_shares(ends, read, segment.protected.typed)
        ends = tokenizer.target.token_ends(candidate.hypothesis.tokens)
        rows = _token_shares(ends, candidate.written, candidate.final)
        rows[-1] = 0  # END belongs to no word.
        by_word = rows.T @ weights[:, tagged:-1] @ columns + 1e-9
        candidate.attention = by_word / by_word.sum(1, keepdims=True)


def line_attention(
    line: Line, chosen: Mapping[int, Candidate], outputs: list[str]
) -> Attention | None:
    """The `chosen` candidates' matrices along a diagonal, with kept text aligned to itself."""
    inputs = [part if isinstance(part, str) else part.text for part in line]
    source, target = words("".join(inputs)), words("".join(outputs))
    if len(source) > MAX_ALIGNED_WORDS:
        return None
    weights = np.zeros((len(target), len(source)), np.float32)
    for at, (rows, columns) in enumerate(zip(_places(outputs), _places(inputs), strict=True)):
        block = weights[rows, columns]
        own = chosen[at].attention if at in chosen else np.eye(*block.shape)
        assert own is not None
        block += own
    return Attention(source, target, weights / np.maximum(weights.sum(1, keepdims=True), 1e-9))


def _places(parts: list[str]) -> list[slice]:
    """Where each part's words are among the whole's: a part may begin in the middle of a word."""
    places, end, last = [], 0, ""
    for part in parts:
        fused = len(words(last + part[:1])) < len(words(last)) + len(words(part[:1]))
        start = end - fused
        end, last = start + len(words(part)), part[-1:] or last
        places.append(slice(start, end))
    return places


def _token_shares(ends: Sequence[int], inner: Sequence[str], outer: Sequence[str]) -> np.ndarray:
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
