"""A paragraph of any format: text and inline codes, and how it goes to a translator and back.

Each code travels as a short tag with its number, which inference/markup.py takes off and
inference/placement.py puts back by word alignment. So the model reads whole sentences.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

_MARK = "mark-up"
_STAND_IN = re.compile(r"</?[a-z][\w:-]* _(\d{1,6})/?>(?:</code _>)?")


@dataclass(eq=False, slots=True)
class Code:
    """Inline markup. `value` is whatever its format needs to write it back.

    A `word` is copied, and moves as a word does. A `single` stays with its neighbour. `name` is
    the HTML or XLIFF element that it behaves like, and is the same for both ends of a pair. Codes
    that are `ordered` never pass each other.
    """

    kind: Literal["open", "close", "single", "word"]
    value: Any
    name: str = "g"
    ordered: bool = False

    def stand_in(self, number: int) -> str:
        if self.kind == "word":
            return f"<code _{number}></code _>"
        start, end = "/" * (self.kind == "close"), "/" * (self.kind == "single")
        return f"<{start}{self.name} _{number}{end}>"


type Piece = str | Code


def mark(value: Any) -> Code:
    """A code that takes no room in the text, such as a bookmark or a comment."""
    return Code("single", value, _MARK, ordered=True)


@dataclass(eq=False)
class Paragraph:
    """`place` is for messages, such as "line 7". `translation` has each code of `pieces` once."""

    pieces: list[Piece]
    place: str
    translation: list[Piece] = field(init=False)

    def __post_init__(self) -> None:
        self.pieces = self.translation = joined(self.pieces)

    @property
    def has_text(self) -> bool:
        return any(map(str.isalnum, text_of(self.pieces)))

    @property
    def is_changed(self) -> bool:
        return self.translation != self.pieces

    def encode(self) -> tuple[str, Callable[[str], None]]:
        """The text for a translator, and the function that takes its translation."""
        codes: list[Code] = []
        literals, parts = set(), []
        start, end = inner_range(self.pieces)
        for piece in _marks_after_words(self.pieces[start:end]):
            if isinstance(piece, Code):
                parts.append(piece.stand_in(len(codes)))
                codes.append(piece)
                continue
            done = 0
            for found in _STAND_IN.finditer(piece):  # Text that only looks like one of ours.
                literals.add(code := Code("word", found[0]))
                parts += [piece[done : found.start()], code.stand_in(len(codes))]
                codes.append(code)
                done = found.end()
            parts.append(piece[done:])
        text = "".join(parts)

        def accept(translation: str) -> None:
            if translation != text:
                pieces = [*self.pieces[:start], *_decode(translation, codes), *self.pieces[end:]]
                self.translation = joined(x.value if x in literals else x for x in pieces)

        return text, accept


def excerpt(encoded: str) -> str:
    """The start of what `Paragraph.encode` gave, in quotes, by which a reader can find it."""
    text = " ".join(_STAND_IN.sub("", encoded[:200]).split())
    return repr(text[:30] + "…" * (len(text) > 30))


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece for piece in pieces if isinstance(piece, str))


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """With no empty string, and no two strings side by side."""
    result: list[Piece] = []
    for is_text, run in groupby(filter(None, pieces), lambda piece: isinstance(piece, str)):
        own = list(run)
        result += [text_of(own)] if is_text else own
    return result


def render(pieces: Iterable[Piece], escape: Callable[[str], str] = str) -> str:
    """As text, for a format whose codes' values give their own text."""
    return "".join(escape(x) if isinstance(x, str) else str(x.value) for x in pieces)


def is_well_nested(codes: Iterable[Code], partners: dict[Code, Code] | None = None) -> bool:
    """Whether each pair closes in its turn. `partners` is filled in, or checked if it is given."""
    opened: list[Code] = []
    partners = {} if partners is None else partners
    for code in codes:
        if code.kind == "open":
            opened.append(code)
        elif code.kind == "close":
            if not opened or opened[-1].name != code.name:
                return False
            if partners.setdefault(code, opened[-1]) is not opened.pop():
                return False
    return not opened


def inner_range(pieces: Sequence[Piece]) -> tuple[int, int]:
    """The pieces without what is around all the text: spaces, marks, and pairs that span it."""
    partners: dict[Code, Code] = {}
    is_well_nested((piece for piece in pieces if isinstance(piece, Code)), partners)

    def is_outer(piece: Piece) -> bool:
        return piece.isspace() if isinstance(piece, str) else piece.name == _MARK

    start, end = 0, len(pieces)
    while start < end:
        first, last = pieces[start], pieces[end - 1]
        if is_outer(first):
            start += 1
        elif is_outer(last):
            end -= 1
        elif isinstance(last, Code) and partners.get(last) is first and last.name != "code":
            start, end = start + 1, end - 1
        else:
            break
    return start, end


def _marks_after_words(pieces: list[Piece]) -> list[Piece]:
    """Move each mark that is inside a word to its end, as it would cut the word in two."""
    result: list[Piece] = []
    waiting: list[Piece] = []
    for piece in pieces:
        in_word = bool(result) and isinstance(result[-1], str) and result[-1][-1:].isalnum()
        if isinstance(piece, Code) and piece.name == _MARK and in_word:
            waiting.append(piece)
            continue
        if waiting and isinstance(piece, str):
            end = next((at for at, x in enumerate(piece) if not x.isalnum()), len(piece))
            result += [piece[:end]] * bool(end)
            if not (piece := piece[end:]):
                continue
        result += [*waiting, piece]
        waiting = []
    return result + waiting


def _decode(translation: str, codes: Sequence[Code]) -> list[Piece]:
    """The translation's pieces. Whatever a translator did to the codes, the file stays valid."""
    missing = dict(enumerate(codes))
    pieces: list[Piece] = []
    for at, part in enumerate(_STAND_IN.split(translation)):
        pieces.append(missing.pop(int(part), "") if at % 2 else part)
    pieces += missing.values()

    partners: dict[Code, Code] = {}
    found = (piece for piece in pieces if isinstance(piece, Code))
    is_nested = is_well_nested(codes, partners) and is_well_nested(found, partners)
    groups = [[code for code in codes if code.ordered]]
    groups += [] if is_nested else [[code for code in codes if code.kind in ("open", "close")]]
    for group in filter(None, groups):
        members, in_order = set(group), iter(group)
        pieces = [next(in_order) if piece in members else piece for piece in pieces]
    return pieces
