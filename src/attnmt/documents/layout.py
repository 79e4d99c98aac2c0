"""Breaks a translation into lines where its source was broken: for cues and wrapped paragraphs."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from attnmt.documents.paragraph import Code, Piece, joined
from attnmt.inference.alignment import UNSPACED
from attnmt.text.patterns import Pattern

_SENTENCE_END = Pattern(r"\p{Sentence_Terminal}++[\p{Pe}\p{Pf}\"']*+(?:(?= )|(?<=\p{ea=W}))")
_GAP = Pattern(rf"(?<=\S) ++(?=[^ ])|(?<=[{UNSPACED}\p{{ea=F}}。、])(?=[{UNSPACED}])(?!\p{{M}})")
_PUNCTUATION = Pattern(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}]")
# How many characters from its place a break may go, to come after punctuation: if the source's
# line ends in some, and if not.
_PULL = {True: 20, False: 3}
_WORD_WIDTH = 6


def join_lines(lines: Sequence[Sequence[Piece]]) -> list[Piece]:
    """The lines as one, with a space between them unless their script has none."""
    pieces = list(lines[0])
    for before, line in pairwise(lines):
        last, first = _shape(before)[-1:], _shape(line)[:1]
        pieces += ["" if _GAP.search(last + first) else " ", *line]
    return pieces


def break_like(
    lines: Sequence[Sequence[Piece]], translation: Sequence[Piece], no_start: Pattern | None = None
) -> list[list[Piece]]:
    """The `translation` of these `lines` in as many lines, or fewer if it has too few words.

    Each line gets the same share of each sentence as it had, which keeps a cue's reading speed.
    No line starts with a match of `no_start`.
    """
    shapes, target = list(map(_shape, lines)), _shape(translation)
    source = " ".join(shapes)
    gaps = [x.span() for x in _GAP.finditer(target)]
    gaps = [gap for gap in gaps if not (no_start and no_start.match(target, gap[1]))]
    starts = [start for start, _ in gaps]

    ends = [[x.end() for x in _SENTENCE_END.finditer(text.rstrip())] for text in (source, target)]
    if len(ends[0]) != len(ends[1]):
        ends = [[], []]
    breaks = [end - 1 for end in accumulate(len(shape) + 1 for shape in shapes[:-1])]
    wanted = np.interp(breaks, [0, *ends[0], len(source)], [0, *ends[1], len(target)]).tolist()

    cuts, low = [], 0
    for number, place in enumerate(wanted[: len(gaps)]):
        high = max(low + 1, len(gaps) - (len(wanted) - number - 1))
        near = min(max(bisect_left(starts, place), low), high - 1)
        pull = _PULL[bool(_PUNCTUATION.match(shapes[number][-1:]))]
        costs = {
            at: abs(starts[at] - place) - pull * bool(_PUNCTUATION.match(target, starts[at] - 1))
            for at in range(max(low, near - 8), min(high, near + 8))
        }
        low = min(costs, key=costs.__getitem__) + 1
        cuts.append(gaps[low - 1])
    return _cut(translation, cuts)


def _shape(pieces: Sequence[Piece]) -> str:
    """The text as a reader sees it, with a row of x for each code that is a word."""
    return "".join(
        piece if isinstance(piece, str) else "x" * _WORD_WIDTH * (piece.kind == "word")
        for piece in pieces
    )


def _cut(pieces: Sequence[Piece], cuts: Sequence[tuple[int, int]]) -> list[list[Piece]]:
    """Split the pieces at these stretches of their shape, which are left out."""
    lines: list[list[Piece]] = [[]]
    waiting, position, skip_to = list(reversed(cuts)), 0, 0
    for piece in pieces:
        end = position + len(_shape([piece]))
        if isinstance(piece, Code):
            lines[-1].append(piece)
        else:
            while waiting and waiting[-1][0] < end:
                start, next_start = waiting.pop()
                lines[-1].append(piece[max(skip_to - position, 0) : start - position])
                lines.append([])
                skip_to = next_start
            lines[-1].append(piece[max(skip_to - position, 0) :])
        position = end
    return list(map(joined, lines))
