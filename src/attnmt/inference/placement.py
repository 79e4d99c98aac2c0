"""Puts a segment's tags back into its translation, by word alignment (tag projection).

A pair goes around the run of target words that best matches its source words, inside its parent and
clear of its siblings. So tags stay well nested, and each is there exactly once.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from attnmt.inference.parts import Tag

# A target word joins a pair if more than this share of its alignment is with the pair's words.
_THRESHOLD = 0.5

type Spans = Sequence[tuple[int, int]]


@dataclass
class _Node:
    """A pair, which lacks a tag that is in another segment, or a single tag in `first`."""

    first: Tag | None
    last: Tag | None = None
    children: list[_Node] = field(default_factory=list)

    @property
    def is_single(self) -> bool:
        return self.first is not None and self.first.role != "open"


def _tree(tags: Sequence[Tag]) -> list[_Node]:
    stack = [_Node(None)]
    for tag in tags:
        if tag.role != "close":
            stack[-1].children.append(node := _Node(tag))
            stack += [node] * (tag.role == "open")
        elif len(stack) > 1:
            stack.pop().last = tag
        else:
            stack[0].children = [_Node(None, tag, stack[0].children)]
    return stack[0].children


@dataclass(frozen=True)
class Projection:
    """A source and its translation, their words' places, and `links` [target, source words].

    Each row of `links` sums to at most 1.
    """

    source: str
    source_words: Spans
    target: str
    target_words: Spans
    links: np.ndarray

    def with_tags(self, tags: Sequence[Tag], escape: Callable[[str], str]) -> str:
        pieces, done = [], 0
        for position, tag in self._place(_tree(tags), 0, len(self.target_words)):
            pieces.append(escape(self.target[done:position]))
            done = max(done, position)
            if tag.role in ("between", "comma"):
                pieces[-1] = pieces[-1].rstrip(" " if tag.role == "between" else ", ")
                done += self.target[done : done + 1] == " "
            text = tag.text
            if tag.role == "word":
                before, after = "".join(pieces)[-1:], self.target[done : done + 1]
                # A sign that stood apart, as in tokenised text, stays so.
                is_apart = after.isalnum() or (before == " " and bool(after.strip()))
                text = " " * before.isalnum() + text + " " * is_apart
            pieces.append(text)
        return "".join(pieces) + escape(self.target[done:])

    def _place(self, nodes: list[_Node], low: int, high: int) -> Iterator[tuple[int, Tag]]:
        """Each tag with its position in the target, in order, among the words [low, high)."""
        free = np.ones(high - low, bool)
        ranges: dict[int, tuple[int, int]] = {}
        gains = {at: self._gains(x)[low:high] for at, x in enumerate(nodes) if not x.is_single}

        def priority(at: int) -> tuple[bool, float]:
            return bool(nodes[at].first and nodes[at].last), -gains[at].max(initial=-1)

        for at in sorted(gains, key=priority):
            start, end = _best_run(gains[at], free, not nodes[at].first, not nodes[at].last)
            free[start:end] = False
            ranges[at] = low + start, low + end
        # A tag that stands alone, or a pair with no word left for it, goes between those ranges.
        closed = {k for start, end in ranges.values() for k in range(start + 1, end)}
        lowest = max((ranges[at][1] for at in ranges if not nodes[at].first), default=low)
        highest = min((ranges[at][0] for at in ranges if not nodes[at].last), default=high)
        gaps = [k for k in range(lowest, highest + 1) if k not in closed]
        for at, node in enumerate(nodes):
            is_empty_pair = at in ranges and node.first and node.last and len(set(ranges[at])) == 1
            if node.first and (node.is_single or is_empty_pair):
                ranges[at] = (self._gap(node.first, gaps),) * 2

        for at in sorted(ranges, key=lambda at: (*ranges[at], at)):
            node, (start, end) = nodes[at], ranges[at]
            left, right = self._start_of(start, high), self._end_of(end)
            if start == end:
                is_after = node.first is None or node.first.role in ("after", "between", "comma")
                left = right = right if is_after and start > low else left
            yield from [(left, node.first)] if node.first else []
            inner = self._place(node.children, start, end)
            yield from ((min(max(place, left), right), tag) for place, tag in inner)
            yield from [(right, node.last)] if node.last else []

    def _start_of(self, word: int, high: int) -> int:
        return self.target_words[word][0] if word < high else self._end_of(word)

    def _end_of(self, end: int) -> int:
        return self.target_words[end - 1][1] if end else 0

    def _gains(self, node: _Node) -> np.ndarray:
        """For each target word, how much better the pair fits with it than without."""
        start = node.first.position if node.first else 0
        end = node.last.position if node.last else len(self.source)
        chosen = np.array([a < end and start < b for a, b in self.source_words], bool)
        if not chosen.any():
            return np.full(len(self.target_words), -np.inf)
        is_word = np.array([self.source[a].isalnum() for a, _ in self.source_words], bool)
        is_sign = np.array([not self.target[a].isalnum() for a, _ in self.target_words], bool)
        gains = self.links[:, chosen].sum(1) - _THRESHOLD
        if chosen[is_word].all():  # It has all the words.
            gains[~is_sign] = 1
        if is_word[chosen].all():  # It has no sign, so none is at its edge.
            gains[is_sign] = np.minimum(gains[is_sign], -0.01)
        elif chosen.all():
            gains[:] = 1
        elif is_word[chosen].any() and not is_sign.all():  # Its sign alone will not do.
            best = np.where(is_sign, -np.inf, gains).argmax()
            gains[is_sign] = np.minimum(gains[is_sign], 0.01)
            gains[best] = max(gains[best], 0.02)
        return gains

    def _gap(self, tag: Tag, gaps: list[int]) -> int:
        """The gap between target words that best stands for the tag's place in the source."""
        before = sum(end <= tag.position for _, end in self.source_words)
        words, count = self.target_words, len(self.target_words)
        if tag.role == "word" and count and not self.target[words[-1][0]].isalnum():
            gaps = [k for k in gaps if k < count] or gaps  # It belongs before the full stop.
        if tag.position == 0 or tag.position == len(self.source):
            return gaps[-1 if tag.position else 0]
        # The alignments that would cross the tag.
        left, right = self.links[:, :before].sum(1), self.links[:, before:].sum(1)
        cost = np.r_[0, right.cumsum()] + left.sum() - np.r_[0, left.cumsum()]
        if tag.role == "after" and before:
            cost[1:] -= 3 * self.links[:, before - 1]
        elif tag.role == "before" and before < len(self.source_words):
            cost[:-1] -= 3 * self.links[:, before]
        elif tag.role in ("between", "comma"):
            cost += [
                5 * (k in (0, count) or words[k - 1][1] == words[k][0]) for k in range(count + 1)
            ]
            if tag.role == "comma":
                cost[1:] -= [2 * (self.target[start] == ",") for start, _ in words]
        return min(gaps, key=cost.__getitem__)


def _best_run(gains: np.ndarray, free: np.ndarray, at_start: bool, at_end: bool) -> tuple[int, int]:
    """The run of free words with the greatest gain, which may have to touch either end."""
    count = len(gains)
    if at_start or at_end:
        step = 1 if at_start else -1
        totals = np.r_[0, np.where(free, gains, -np.inf)[::step].cumsum()]
        size = int(totals.argmax())
        return (0, size) if at_start else (count - size, count)
    best, run, total, start = -np.inf, (0, 0), 0.0, 0
    for at, gain in enumerate(np.where(free, gains, -np.inf).tolist()):
        total, start = (gain, at) if total <= 0 else (total + gain, start)
        if total > best:
            best, run = total, (start, at + 1)
    return run
