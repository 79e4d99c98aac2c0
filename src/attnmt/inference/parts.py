"""The parts of a line on their way through the model: segments, their tags and their candidates."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from attnmt.decoding.batch import Hypothesis
from attnmt.decoding.constraints import Task
from attnmt.text.placeholders import Protected, Term

# A `fragment` is text from a document, such as a heading or a button's label. It gets no capital
# and no full stop that it did not have.
type Format = Literal["text", "html", "fragment"]

MAX_CHARACTERS = 100_000

# A tag opens or closes a pair, or stands alone: after a word, before one, or in place of a space
# or of a comma. A `word` is text that had to be copied, and that the model left out.
type Role = Literal["open", "close", "after", "before", "between", "comma", "word"]

# What the model reads in place of a tag.
STAND_INS = {"between": " ", "comma": ", "}


class Tag(NamedTuple):
    """Text that was taken out of a segment at `position`, to be put back in its translation.

    It may be markup, a line break, or punctuation that the model does not know.
    """

    position: int
    text: str
    role: Role


class Edit(NamedTuple):
    """Replace `[start, end)` of a segment by `text`. With a `role`, the old text becomes a tag."""

    start: int
    end: int
    text: str = ""
    role: Role | None = None


@dataclass(slots=True)
class Candidate:
    """One translation of a segment.

    `written` and `final` are its text in corresponding parts, before and after its placeholders
    are filled. `text` has the tags too. `attention` is [its words, the segment's words].
    """

    hypothesis: Hypothesis
    looped: bool = False
    written: Sequence[str] = ()
    final: Sequence[str] = ()
    text: str = ""
    attention: np.ndarray | None = None


@dataclass(slots=True)
class Segment:
    """A sentence or, if that is too long, a part of one, which may not open or close it.

    Its `tags` are in order and well nested, though a pair may open or close in another segment.
    If it `has_pairs` of brackets or quotes they must come through, as must dropped `names`.
    Protecting fills in `terms`, `protected` and `task`. Decoding fills in `candidates`, best first.
    """

    text: str
    language: str = ""
    tags: Sequence[Tag] = ()
    is_html: bool = False
    opens: bool = True
    closes: bool = True
    has_pairs: bool = False
    names: Sequence[tuple[str, str]] = ()
    terms: Sequence[Term] = field(init=False, repr=False)
    protected: Protected = field(init=False, repr=False)
    task: Task = field(init=False, repr=False)
    candidates: list[Candidate] = field(init=False, repr=False)

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    def escape(self, text: str) -> str:
        return html.escape(text, quote=False) if self.is_html else text

    def markup(self, start: int, end: int, tags: Iterable[Tag]) -> str:
        """A stretch of the text as it was typed, with these of the tags."""
        pieces = []
        for position, text, role in tags:
            pieces += [self.escape(self.text[start:position]), text]
            stand_in = STAND_INS.get(role, "")
            start = max(start, position + len(stand_in) * self.text.startswith(stand_in, position))
        return "".join(pieces) + self.escape(self.text[start:end])

    def edit(self, edits: Iterable[Edit]) -> None:
        """Apply edits, which are in order and do not overlap, and move the tags along."""
        text, tags, waiting, done = "", [], list(reversed(self.tags)), 0
        for start, end, new, role in [*edits, Edit(len(self.text), len(self.text))]:
            while waiting and waiting[-1].position <= start:
                tag = waiting.pop()
                tags.append(tag._replace(position=len(text) + max(tag.position - done, 0)))
            text += self.text[done:start]
            if role:
                tags.append(Tag(len(text), self.escape(self.text[start:end]), role))
            text, done = text + new, end
        self.text, self.tags = text, tags

    def split(self, ranges: Iterable[tuple[int, int]]) -> Line:
        """A segment for each range, and the rest as strings. Tags go to whichever they are in."""
        line: Line = []
        tags, partners = self.tags, partners_of(self.tags)
        done = taken = 0
        for start, end in ranges:
            first = taken
            while first < len(tags) and tags[first].position <= start:
                partner = partners.get(first, first)
                if tags[first].position == start < tags[partner].position < end:
                    break  # It opens a pair that closes inside.
                first += 1
            last = first
            for at in range(first, len(tags)):
                if (position := tags[at].position) > end:
                    break
                if position < end or first <= partners.get(at, at) < last:
                    last = at + 1
            own = [tag._replace(position=tag.position - start) for tag in tags[first:last]]
            line.append(self.markup(done, start, tags[taken:first]))
            line.append(Segment(self.text[start:end], self.language, own, self.is_html))
            done, taken = end, last
        return [*line, self.markup(done, len(self.text), tags[taken:])]


class AlreadyTranslated(str):
    """A sentence that is in the target language, and so is kept."""


# Segments to translate, and strings to keep as they are.
type Line = list[str | Segment]


def segments_of(lines: Iterable[Line]) -> list[Segment]:
    return [part for line in lines for part in line if isinstance(part, Segment)]


def partners_of(tags: Sequence[Tag]) -> dict[int, int]:
    """For each tag of a pair that opens and closes among `tags`, the index of the other."""
    partners, opened = {}, []
    for at, tag in enumerate(tags):
        if tag.role == "open":
            opened.append(at)
        elif tag.role == "close" and opened:
            partners[at] = opened.pop()
            partners[partners[at]] = at
    return partners
