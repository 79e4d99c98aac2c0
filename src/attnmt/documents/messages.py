"""What a program's messages hold beyond their words: format directives, options and access keys."""

import re
from collections.abc import Set
from typing import NamedTuple

from attnmt.documents.paragraph import Code, Piece
from attnmt.text.patterns import Pattern
from attnmt.text.spans import PRINTF


class Syntax(NamedTuple):
    """A kind of format string. Where its `sign` stands for itself, it is written twice."""

    directive: Pattern
    sign: str = ""


# The printf of these takes numbered directives, such as %2$s.
NUMBERING = {f"{name}-format" for name in ("c", "objc", "php", "awk", "java-printf")}

_CONVERSION = r"[-+ #0'I]*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:<\w++>|(?:hh?|ll?|[Lqjzt])?[A-Za-z@%])"
_ANY_PRINTF = rf"%(?:\d++[$:]|\(\w++\)|\[\d++\])?{_CONVERSION}|\{{\}}"
_UNKNOWN = Syntax(Pattern(rf"({PRINTF}|(?<![\w/%])%L?[1-9](?![\w$])|(?<![{{$])\{{\}})"))
# By gettext's flag. The translator itself keeps what is in braces, and the shell's variables.
_SYNTAXES = {
    f"{name}-format": Syntax(Pattern(f"({directive})"), sign)
    for names, directive, sign in [
        ("c objc php awk java-printf python perl javascript lua tcl", _ANY_PRINTF, "%"),
        ("go d elisp librep object-pascal gfc-internal", _ANY_PRINTF, "%"),
        ("ruby", rf"%<\w++>{_CONVERSION}|%\{{\w++\}}|{_ANY_PRINTF}", "%"),
        ("gcc-internal", rf"%[<>']|{_ANY_PRINTF}", "%"),
        ("boost", rf"%\d++%|%\|[^|]*+\||{_ANY_PRINTF}", "%"),
        ("qt qt-plural kde smalltalk ycp", r"%L?(?:\d\d?|n)", ""),
        ("lisp scheme", r"~(?:[-+\d,#vV]|'.)*+[:@]*+(?s:.)", "~"),
        ("java", r"(?<!')'[{}][^']*+'", "'"),
    ]
    for name in names.split()
}
_IS_NUMBERED = re.compile(r"%(?:\d+[$:%]|L?\d+\Z|[(\[{%m]|<\w+>.)")

_OPTION = r"(?:-[A-Za-z\d?](?!\w)|--\w)"
_WITH_ARGUMENTS = rf"{_OPTION}[^\s%]*+(?: (?:[<\[]|\p{{Lu}}{{2}})[^\s%]*+)*+"
# The left column of a line of --help, or else a short option in a sentence.
_OPTIONS = Pattern(
    rf"(?m)(^[ \t]++{_WITH_ARGUMENTS}(?: {_WITH_ARGUMENTS})*+(?:[ \t]++|$))"
    r"|((?<![^\s\[(|'\"`\p{Pi}])-[A-Za-z](?!\w))"
)
# &File and E&xit, as in Qt and Windows, or _File and E_xit, as in GTK. Not R&D, &amp; or a_name.
_ACCESS_KEY = Pattern(
    r"(?:(?<![\p{Lu}&])|(?<=\b\p{Lu})(?=&\p{Ll}))&(?!#?\w++;)(?=\p{L})"
    r"|(?<!\S)_(?=\p{L}++(?!\S*+(?<=[\w)]))|\p{L}++(?!\S))|(?<=(?<!\S)\p{Lu}\p{Ll}*)_(?=\p{Ll}++\b)"
)
_LONGEST_LABEL = 60


def syntax_of(flags: Set[str]) -> Syntax:
    """The syntax that the flags of a PO entry name."""
    return next((syntax for flag, syntax in _SYNTAXES.items() if flag in flags), _UNKNOWN)


def with_directives(text: str, syntax: Syntax = _UNKNOWN) -> list[Piece]:
    """The text with each directive as a word. Those that go by their order keep that order."""
    return [
        Code("word", part, "directive", ordered=not _IS_NUMBERED.match(part))
        if at % 2
        else part.replace(2 * syntax.sign, syntax.sign)
        for at, part in enumerate(syntax.directive.split(text))
    ]


def with_options_and_directives(text: str, syntax: Syntax) -> list[Piece]:
    """As `with_directives`, and a command's options are kept too. A column of them ends a text."""
    pieces: list[Piece] = []
    done = 0
    for found in _OPTIONS.finditer(text):
        pieces += with_directives(text[done : found.start()], syntax)
        pieces.append(Code("single", found[1], "hr") if found[1] else Code("word", found[2]))
        done = found.end()
    return pieces + with_directives(text[done:], syntax)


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
