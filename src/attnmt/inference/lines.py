"""Puts a line back together from its pieces' translations."""

from dataclasses import dataclass, field

import numpy as np
import regex

from attnmt.decoding.batch import Hypothesis
from attnmt.inference.jobs import Job
from attnmt.inference.results import Attention, Translation
from attnmt.inference.words import words

_UNSPACED_END = regex.compile(r"[。！？，]$")
# A line's attention is one dense matrix.
MAX_ALIGNED_WORDS = 2_000


@dataclass(slots=True)
class Choice:
    """A translation of one piece; `attention` is [its words, the piece's words]."""

    job: Job
    hypothesis: Hypothesis
    text: str
    attention: np.ndarray | None = None
    others: list[Choice] = field(default_factory=list)


Line = list[str | Choice]


def join_line(line: Line) -> str:
    return "".join(_outputs(line))


def _outputs(line: Line) -> list[str]:
    """Each part's text. Chinese puts no space between sentences, and English does."""
    texts = [part if isinstance(part, str) else part.text for part in line]
    for at in range(1, len(line)):
        if isinstance(line[at - 1], Choice):
            unspaced = _UNSPACED_END.search(texts[at - 1])
            if unspaced and texts[at] == " ":
                texts[at] = ""
            elif not unspaced and isinstance(line[at], Choice):
                texts[at] = " " + texts[at]
    return texts


def rank_line(line: Line, count: int, attention: bool) -> list[Translation]:
    """The line as chosen, then its best distinct runners-up, which each change one piece."""
    choices = {at: part for at, part in enumerate(line) if isinstance(part, Choice)}
    total = sum(choice.hypothesis.log_prob for choice in choices.values())
    tokens = sum(len(choice.hypothesis.tokens) for choice in choices.values())
    best = total / max(tokens, 1)
    swaps = [
        (
            (total - choice.hypothesis.log_prob + other.hypothesis.log_prob)
            / (tokens - len(choice.hypothesis.tokens) + len(other.hypothesis.tokens)),
            at,
            other,
        )
        for at, choice in choices.items()
        for other in choice.others
        if other.text != choice.text
    ]
    ranked = {join_line(line): (best, line)}
    for score, at, other in sorted(swaps, key=lambda swap: -swap[0]):
        if len(ranked) < count and score <= best:
            changed = [*line[:at], other, *line[at + 1 :]]
            ranked.setdefault(join_line(changed), (score, changed))
    return [
        Translation(text, score, _attention(parts) if attention else None, is_cut(parts))
        for text, (score, parts) in ranked.items()
    ]


def is_cut(line: Line) -> bool:
    return any(isinstance(part, Choice) and part.hypothesis.cut for part in line)


def _attention(line: Line) -> Attention | None:
    """The pieces' matrices along a diagonal, with what was kept aligned to itself."""
    inputs = [part if isinstance(part, str) else part.job.piece.text for part in line]
    outputs = _outputs(line)
    source, target = words("".join(inputs)), words("".join(outputs))
    if len(source) > MAX_ALIGNED_WORDS:
        return None
    weights = np.zeros((len(target), len(source)), np.float32)
    for part, rows, columns in zip(line, _places(outputs), _places(inputs), strict=True):
        block = weights[rows, columns]
        own = np.eye(*block.shape) if isinstance(part, str) else part.attention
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
