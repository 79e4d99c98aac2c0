"""What a program's messages hold beyond their words: printf directives and access keys."""

import re

from attnmt.documents.paragraph import Code, Piece
from attnmt.text.patterns import Pattern
from attnmt.text.spans import PRINTF

# Where a message is known to be a format string, every % starts a directive.
_ANY_DIRECTIVE = Pattern(
    r"(%(?:\d++\$|\(\w++\))?[-+ #0'I]*+(?:\d++|\*)?(?:\.(?:\d++|\*))?"
    r"(?:<\w++>|(?:hh?|ll?|[Lqjzt])?[A-Za-z@%])|\{\})"
)
_LIKELY_DIRECTIVE = Pattern(rf"({PRINTF}|(?<![{{$])\{{\}})")
_IS_NUMBERED = re.compile(r"%(?:\d+\$|\(|%|m)")
# &File and E&xit, as in Qt and Windows, or _File and E_xit, as in GTK. Not R&D, &amp; or a_name.
_ACCESS_KEY = Pattern(
    r"(?:(?<![\p{Lu}&])|(?<=\b\p{Lu})(?=&\p{Ll}))&(?!#?\w++;)(?=\p{L})"
    r"|(?<!\S)_(?=\p{L}++(?!\S*+(?<=[\w)]))|\p{L}++(?!\S))|(?<=(?<!\S)\p{Lu}\p{Ll}*)_(?=\p{Ll}++\b)"
)
_LONGEST_LABEL = 60


def with_directives(text: str, is_format_string: bool = False) -> list[Piece]:
    """The text with each directive as a word. Those that go by their order keep that order."""
    parts = (_ANY_DIRECTIVE if is_format_string else _LIKELY_DIRECTIVE).split(text)
    return [
        Code("word", part, "directive", ordered=not _IS_NUMBERED.match(part)) if at % 2 else part
        for at, part in enumerate(parts)
    ]


def take_off_access_key(label: str) -> tuple[str, str]:
    """The label of a menu or a button without its mark, and that mark with its letter."""
    is_label = len(label) <= _LONGEST_LABEL and not re.search(r"[`<=/\n]", label)
    found = _ACCESS_KEY.search(label) if is_label else None
    if not found or label.count(found[0]) > 1:
        return label, ""
    return label[: found.start()] + label[found.end() :], label[found.start() : found.end() + 1]


def with_access_key(pieces: list[Piece], key: str) -> list[Piece]:
    """Mark the same letter or, if the translation lacks it, the first one."""
    for letter in (re.escape(key[1:]), r"[^\W\d_]") if key else ():
        for at, piece in enumerate(pieces):
            if isinstance(piece, str) and (found := re.search(letter, piece, re.IGNORECASE)):
                marked = piece[: found.start()] + key[0] + piece[found.start() :]
                return [*pieces[:at], marked, *pieces[at + 1 :]]
    return pieces
