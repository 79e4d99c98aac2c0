"""Word alignments, from the attention between tokens: for readers, and for putting tags back."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import regex

from attnmt.common.folding import strip_accents
from attnmt.decoding.searcher import Searcher
from attnmt.inference.parts import Candidate, Line, Segment
from attnmt.inference.placement import Projection, Spans
from attnmt.inference.profile import Profile
from attnmt.inference.results import Attention
from attnmt.text.patterns import Pattern
from attnmt.text.spans import find_spans
from attnmt.text.tokenizer import Tokenizer

# A line's attention is one dense matrix.
MAX_ALIGNED_WORDS = 2_000

# Words end at spaces, as alignment files have it. Scripts without spaces go by character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = Pattern(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
# A tag may also stand between a word and its punctuation.
_UNIT = Pattern(rf"[\w--[{UNSPACED}]]+|\X", regex.V1)

# How far attention counts beside the corpus's word translations, and a prior for the diagonal.
_ATTENTION, _TRANSLATION, _COGNATE, _DIAGONAL = 0.03, 0.03, 0.5, 4.0


class TokenAttention(NamedTuple):
    """`weights` [target tokens, source tokens], and where each token ends in its text."""

    weights: np.ndarray
    source_ends: list[int]
    target_ends: list[int]
    source: list[int]


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def token_attention(
    pairs: Sequence[tuple[Segment, Candidate]],
    searcher: Searcher,
    tokenizer: Tokenizer,
    attends: bool,
) -> list[TokenAttention]:
    """Each candidate's attention, by forced decoding. Without attention it is uniform."""
    sources = [segment.task.source for segment, _ in pairs]
    targets = [candidate.hypothesis.tokens for _, candidate in pairs]
    uniform = (np.full((len(y), len(x)), 1 / len(x)) for x, y in zip(sources, targets, strict=True))
    matrices = searcher.attention(sources, targets) if attends else uniform
    found, tagged = [], len(tokenizer.targets) > 1
    for (segment, _), source, target, weights in zip(
        pairs, sources, targets, matrices, strict=True
    ):
        source = source[tagged:-1]
        source_ends = tokenizer.source.token_ends(source, "".join(segment.protected.parts()))
        target_ends = tokenizer.target.token_ends(target)
        found.append(TokenAttention(weights[:, tagged:-1], source_ends, target_ends, source))
    return found


def word_attention(segment: Segment, candidate: Candidate, attention: TokenAttention) -> np.ndarray:
    """[target words, source words], with rows that sum to 1."""
    source, target = (
        [x.span() for x in _WORD.finditer(text)] for text in _texts(segment, candidate)
    )
    rows, columns = _shares(segment, candidate, attention, source, target)
    weights = rows.T @ attention.weights @ columns + 1e-9
    return weights / weights.sum(1, keepdims=True)


def projection(
    segment: Segment, candidate: Candidate, attention: TokenAttention, profile: Profile
) -> Projection:
    """Align words for placing tags.

    Attention often rests on the next word, or on a function word. So it is multiplied by how
    often two words translate each other in the corpus, or are spelt alike, and by nearness to the
    diagonal (Dyer et al., 2013).
    """
    source_text, target_text = _texts(segment, candidate)
    source, target = _units(source_text), _units(target_text)
    rows, columns = _shares(segment, candidate, attention, source, target)
    weights = rows.T @ attention.weights @ columns
    weights /= weights.sum(1, keepdims=True) + 1e-9

    dice = np.zeros(attention.weights.shape, np.float32)
    for column, token in enumerate(attention.source if profile.translations else ()):
        likely = dict(zip(*profile.translations[token], strict=True))
        dice[:, column] = [likely.get(each, 0) for each in candidate.hypothesis.tokens]
    lexical = rows.T @ dice @ columns / np.maximum(rows.sum(0), 1)[:, None]
    spellings = [
        [strip_accents(text[a:b].casefold()) for a, b in spans]
        for text, spans in ((source_text, source), (target_text, target))
    ]
    alike = np.array([[_likeness(x, y) for x in spellings[0]] for y in spellings[1]], np.float32)
    lexical = np.maximum(lexical, _COGNATE * alike.reshape(lexical.shape))

    places = [(np.arange(len(spans)) + 0.5) / max(len(spans), 1) for spans in (target, source)]
    nearness = np.exp(-_DIAGONAL * np.abs(places[0][:, None] - places[1]))
    links = (weights + _ATTENTION) * (lexical + _TRANSLATION) * nearness
    # A source word has about one translation, so those that compete for it share it.
    for _ in range(2):
        links /= links.sum(1, keepdims=True) + 1e-12
        links /= np.maximum(links.sum(0), 0.3) ** 0.5
    links /= links.sum(1, keepdims=True) + 1e-12
    return Projection(source_text, source, target_text, target, links)


def _likeness(one: str, other: str) -> float:
    """2 for the same word, 1 for two that start alike, and else 0."""
    return 2 if one == other else len(one) >= 4 and one[:4] == other[:4]


def _texts(segment: Segment, candidate: Candidate) -> tuple[str, str]:
    return segment.text, "".join(candidate.final)


def _units(text: str) -> Spans:
    """The places of the text's words, signs and copied spans."""
    units, done = [], 0
    for start, end in [*find_spans(text, joined=False), (len(text), len(text))]:
        units += [x.span() for x in _UNIT.finditer(text, done, start) if not x[0].isspace()]
        units += [(start, end)] * (start < end)
        done = end
    return units


def _shares(
    segment: Segment, candidate: Candidate, attention: TokenAttention, source: Spans, target: Spans
) -> tuple[np.ndarray, np.ndarray]:
    protected = segment.protected
    columns = _token_shares(attention.source_ends, protected.parts(), protected.typed, source)
    rows = _token_shares(attention.target_ends, candidate.written, candidate.final, target)
    rows[-1] = 0  # END belongs to no word.
    return rows, columns


def _token_shares(
    ends: Sequence[int], inner: Sequence[str], outer: Sequence[str], spans: Spans
) -> np.ndarray:
    """[tokens, words]: which words of the `outer` text each token of the `inner` text stands for.

    The two texts are given in corresponding parts, and `ends` says where each token ends in the
    inner one. Where a part's two forms differ in length, its tokens share all its words.
    """
    word_at = [-1] * (sum(map(len, outer)) + 1)
    for number, (start, end) in enumerate(spans):
        word_at[start:end] = [number] * (end - start)
    inner_ends, outer_ends = (list(accumulate(map(len, parts))) for parts in (inner, outer))

    shares = np.zeros((len(ends), len(spans)), np.float32)
    for token, end in enumerate(ends):
        part = min(bisect_left(inner_ends, end), len(inner) - 1)
        stop = outer_ends[part]
        start = stop - len(outer[part])
        if len(inner[part]) == len(outer[part]):
            stop -= inner_ends[part] - end
            start = max(start, stop - max(1, end - (ends[token - 1] if token else 0)))
        for word in set(word_at[start:stop]) - {-1}:
            shares[token, word] = 1
    return shares / np.maximum(shares.sum(1, keepdims=True), 1)


def line_attention(line: Line, chosen: Mapping[int, Candidate]) -> Attention | None:
    """The `chosen` candidates' matrices along a diagonal, with kept text aligned to itself."""
    inputs = [part if isinstance(part, str) else part.text for part in line]
    outputs = ["".join(chosen[at].final) if at in chosen else x for at, x in enumerate(inputs)]
    # Each part has words of its own.
    source, target = ([words(text) for text in texts] for texts in (inputs, outputs))
    columns, rows = (
        np.r_[0, np.cumsum(list(map(len, side)))].astype(int) for side in (source, target)
    )
    if columns[-1] > MAX_ALIGNED_WORDS:
        return None
    weights = np.zeros((rows[-1], columns[-1]), np.float32)
    for at in range(len(line)):
        block = weights[rows[at] : rows[at + 1], columns[at] : columns[at + 1]]
        block[:] = chosen[at].attention if at in chosen else np.eye(*block.shape)
    return Attention(
        [x for each in source for x in each], [x for each in target for x in each], weights
    )
