"""Markdown: CommonMark with GitHub's tables, footnotes, maths, definition lists and admonitions.

markdown-it finds the prose. Only that is replaced, so the rest of the file stays to the letter.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from attnmt.documents.html import HtmlReader, Markup, Value, add_piece, tokens
from attnmt.documents.job import Job
from attnmt.documents.layout import break_like, join_lines
from attnmt.documents.paragraph import Code, Piece, is_well_nested, joined, render, text_of
from attnmt.inference.alignment import UNSPACED
from attnmt.text.patterns import Pattern

MAX_NESTING = 100

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?!\n)(?s:.*?)^(?:---|\.\.\.)[ \t]*$|\+\+\+\n(?s:.*?)^\+\+\+$", re.M
)
# Lines that site generators read: containers, alerts, tables of contents and templates.
_DIRECTIVE = re.compile(
    r":::.*|\[![A-Za-z]+\][+-]?|\[\[?_?(?i:toc)_?\]\]?|\{:.*\}"
    r"|(?:\{[{%](?:(?![%}]\}).)*+[%}]\}++ *+)++"
)
# Brackets that a destination follows are an ordinary link, such as [[1]](notes.md).
_WIKI_LINK = re.compile(r"!?\[\[[^\[\]\n]++\]\](?![(\[])")
_TRAILING_ATTRIBUTES = re.compile(r"\s*+\{[#.:][^{}\n]*+\}\Z")
_TITLE = re.compile(r"""(?<=\s)(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)')(?=\s*+\)?\s*+\Z)""")
_SPECIAL = re.compile(r"[\\`*\[\]<|~$]|(?<!\w)_|_(?![^\W_])|&(?=#?\w+;)")
_EMPHASIS = ("*", "**", "_", "__", "~~")
_WORD_PART = Pattern(rf"[^\W_{UNSPACED}]*+")
_STARTS_A_BLOCK = Pattern(r"[-+*>#=|:<~`$!]|\d++[.)]")
_LIST_OR_HEADING = re.compile(r"(\d{1,9})[.)](?= |\Z)|[-+](?= |\Z)|#+(?= |\Z)|>")


@cache
def _parser() -> MarkdownIt:
    options = {"inline_definitions": True, "maxNesting": MAX_NESTING + 1}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False)
    parser.use(deflist_plugin).use(admon_plugin).disable("text_join")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name in ("backticks", "link", "image", "autolink", "math_inline", "footnote_ref"):
            ruler.at(name, _noting_source(rule))
    ruler.before("link", "wiki_link", _noting_source(_wiki_link))
    return parser


def _wiki_link(state: StateInline, silent: bool) -> bool:
    """Read `[[Page]]` or `![[picture.png]]`, whose text is also its target, as one token."""
    # A silent run looks for the end of a link's text, where it would pass for a nested link.
    if silent or not (found := _WIKI_LINK.match(state.src, state.pos, state.posMax)):
        return False
    state.push("wiki_link", "", 0)
    state.pos = found.end()
    return True


def _noting_source(rule: Callable[[StateInline, bool], bool]) -> Callable[..., bool]:
    """Make a rule note its own characters in its last token: inline tokens have no positions."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        found = rule(state, silent)
        if found and not silent and len(state.tokens) > count:
            meta, end = state.tokens[-1].meta, state.pos
            meta["source"] = state.src[start:end]
            if state.tokens[-1].type in ("link_close", "image") and state.src[start] != "<":
                opening = state.src.index("[", start)
                closing = state.md.helpers.parseLinkLabel(state, opening)
                meta["label"], meta["rest"] = (
                    state.src[opening + 1 : closing],
                    state.src[closing:end],
                )
        return found

    return noting


def translate_markdown(job: Job) -> bytes:
    text, reader = job.text(), HtmlReader(job)
    front = _FRONT_MATTER.match(text.content)
    head = front[0] if front else ""
    body = "\n" * head.count("\n") + text.content[len(head) :]
    page, done = Markup([head]), head.count("\n")
    for start, end, prefix, markup in _stretches(job, body, reader):
        page.parts += [body[done:start], _Indented([markup], prefix, body[start:end])]
        done = end
    job.translate(reader.paragraphs)
    return text.encode(str(page) + body[done:])


class _Indented(Markup):
    """A block's content, whose later lines start with the `prefix` of its quote or list item."""

    def __init__(self, parts: list[str | Markup | Value], prefix: str, original: str) -> None:
        super().__init__(parts)
        self.prefix, self.original, self.untranslated = prefix, original, super().__str__()

    def __str__(self) -> str:
        text = super().__str__()
        return (
            self.original if text == self.untranslated else text.replace("\n", f"\n{self.prefix}")
        )


def _stretches(job: Job, body: str, reader: HtmlReader) -> Iterator[tuple[int, int, str, Markup]]:
    """Where each block's content starts and ends, its later lines' prefix, and its markup."""
    lines = body.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    parent, first, column = Token("", "", 0), 0, 0
    for token in _parser().parse(body):
        first = token.map[0] if token.map else first
        if token.level >= MAX_NESTING:
            limit = f"blocks are nested more than {MAX_NESTING} deep, the limit"
            raise job.error(f"line {first + 1}", limit)
        column = 0 if token.type == "tr_open" else column
        in_cell, content = parent.type in ("th_open", "td_open"), token.content.strip()
        is_prose = token.type == "inline" and parent.type != "admonition_title_open"
        parent = token
        if token.type == "definition" and token.map:
            content = lines[first := token.map[1] - 1].strip()
            markup = _with_title(content, first + 1, reader)
        elif token.type == "html_block":
            markup = reader.blocks(content, first + 1)
        elif is_prose and content:
            markup = _Inline(reader, first + 1, in_cell).read(token)
        else:
            continue

        own = (content.replace("|", "\\|") if in_cell else content).split("\n")
        last = first + len(own) - 1
        if in_cell:
            start = lines[first].find(own[0], column)
            end = column = start + len(own[0])
        else:
            start = lines[first].rfind(own[0].strip())
            end = lines[last].rfind(own[-1].strip()) + len(own[-1].strip())
        if start < 0:
            raise job.error(f"line {first + 1}", "cannot tell where this block's text starts")
        second = lines[first + 1] if len(own) > 1 else ""
        prefix = second[: max(len(second) - len(own[1]), 0)] if second else ""
        if token.type == "inline" and second:
            prefix = second[: second.rfind(own[1].strip())]
        yield starts[first] + start, starts[last] + end, prefix, markup


def _with_title(source: str, line: int, reader: HtmlReader) -> Markup:
    """A link's destination or definition, with its title as a value."""
    if reader.is_keeping or not (found := _TITLE.search(source)):
        return Markup([source])

    def write(pieces: list[Piece]) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", render(pieces)) + '"'

    title = re.sub(r"\\(\W)", r"\1", found[1] or found[2] or "")
    value = reader.value([title], line, found[0], write)
    return Markup([source[: found.start()], value, source[found.end() :]])


class _Inline:
    """Reads the inline tokens of one paragraph, heading, cell or picture's description."""

    def __init__(self, reader: HtmlReader, line: int, in_cell: bool = False) -> None:
        self.reader, self.line, self.in_cell = reader, line, in_cell
        self.escapes: dict[str, str] = {}  # How the source wrote a character, if not as itself.
        self.bare: set[str] = set()  # The characters that it wrote as themselves.

    def read(self, token: Token) -> Markup:
        """A value for each run of lines up to a hard break or a directive."""
        result = Markup()
        lines: list[list[Piece]] = []
        line: list[Piece] = []
        children = iter(token.children or [])
        for child in [*self._without_autolinks(children), Token("end", "", 0)]:
            if child.type not in ("softbreak", "hardbreak", "end"):
                add_piece(line, self._piece(child))
                continue
            ending = {"softbreak": "\n", "hardbreak": "  \n", "end": ""}[child.type]
            if _DIRECTIVE.fullmatch(own := render(line)):
                result.parts += [self._value(lines), "\n", own] if lines else [own]
            elif child.type == "softbreak":
                lines, line = [*lines, line], []
                continue
            else:
                result.parts.append(self._value([*lines, line]))
            result.parts.append(ending)
            lines, line = [], []
        return result

    @staticmethod
    def _without_autolinks(children: Iterator[Token]) -> Iterator[Token]:
        """An address in angle brackets is three tokens, of which the last has all its source."""
        for child in children:
            if child.type == "link_open" and child.markup == "autolink":
                *_, child = next(children), next(children)
                child.type, child.nesting = "autolink", 0
            yield child

    def _piece(self, token: Token) -> Piece:
        reader, kind, meta = self.reader, token.type, token.meta
        if kind == "html_inline":
            return reader.read(next(tokens(token.content, self.line))._replace(raw=token.content))[
                1
            ]
        piece: Piece
        if kind == "text_special":
            self.escapes[piece := token.content] = token.markup
        elif kind == "text":
            self.bare.update(piece := token.content)
        elif kind == "link_open":
            piece = Code("open", "[", "a")
        elif kind == "link_close":
            piece = Code("close", self._destination(token), "a")
        elif kind == "image":
            description = _Inline(reader, self.line, self.in_cell).read(token)
            piece = Code("single", Markup(["![", description, self._destination(token)]), "img")
        elif token.nesting:
            piece = Code("open" if token.nesting > 0 else "close", token.markup, token.tag)
        else:
            piece = Code("single" if kind == "footnote_ref" else "word", meta["source"], "sup")
        if not reader.is_keeping:
            return piece
        own = piece.value if isinstance(piece, Code) else token.markup or piece
        return Code("word", Markup([own]), "kept")

    def _destination(self, token: Token) -> Markup:
        """What follows a link's text, with the reference that the text may have stood for."""
        rest = token.meta["rest"]
        if rest in ("]", "][]"):
            return Markup([f"][{token.meta['label']}]"])
        return _with_title(rest, self.line, self.reader)

    def _value(self, lines: list[list[Piece]]) -> Markup:
        last, after = lines[-1][-1] if lines[-1] else "", ""
        if isinstance(last, str) and (found := _TRAILING_ATTRIBUTES.search(last)):
            lines[-1][-1], after = last[: found.start()], found[0]

        def write(translation: list[Piece]) -> str:
            translation = _with_valid_emphasis(_without_empty_emphasis(translation))
            broken = [translation]
            if len(lines) > 1:
                broken = break_like(lines, translation, _STARTS_A_BLOCK)
            return "\n".join(map(self._write, broken, lines, strict=False))

        original = _Lines(lines, self._write)
        return Markup([self.reader.value(join_lines(lines), self.line, original, write), after])

    def _write(self, pieces: list[Piece], source: list[Piece]) -> str:
        """A line, escaped so that what the model wrote stays text."""
        line = render(pieces, self._escape).strip(" ")
        found = _LIST_OR_HEADING.match(line) if pieces and isinstance(pieces[0], str) else None
        # In a heading or a cell, the source itself may start with such a mark.
        if found and not (found[0] in text_of(source[:1])[:12] and self.bare >= set(found[0])):
            line = f"{found[1] or ''}\\{line[len(found[1] or '') :]}"
        return line.replace("|", "\\|") if self.in_cell else line

    def _escape(self, text: str) -> str:
        """As the source did. A sign that it left bare may be the syntax of an extension."""

        def escaped(found: re.Match[str]) -> str:
            sign = found[0]
            if (sign in self.bare and sign not in self.escapes) or (sign == "|" and self.in_cell):
                return sign
            return self.escapes.get(sign, f"\\{sign}")

        return _SPECIAL.sub(escaped, text).replace("\xa0", self.escapes.get("\xa0", "\xa0"))


class _Lines(Markup):
    """Untranslated lines, whose links and pictures may yet have translated titles."""

    def __init__(
        self, lines: list[list[Piece]], write: Callable[[list[Piece], list[Piece]], str]
    ) -> None:
        self.lines, self.write = lines, write

    def __str__(self) -> str:
        return "\n".join(map(self.write, self.lines, self.lines, strict=True))


def _without_empty_emphasis(pieces: list[Piece]) -> list[Piece]:
    """Emphasis for which the translation has no word would show as bare asterisks."""
    result: list[Piece] = []
    for piece in pieces:
        last = result[-1] if result else ""
        if _is_emphasis(last, "open") and _is_emphasis(piece, "close"):
            result.pop()
        else:
            result.append(piece)
    return result


def _is_emphasis(piece: Piece, kind: str) -> bool:
    return isinstance(piece, Code) and piece.kind == kind and piece.value in _EMPHASIS


def _with_valid_emphasis(pieces: list[Piece]) -> list[Piece]:
    """Widen emphasis to whole words where CommonMark would show its marks, as in `I*'m*`.

    In a script without spaces, such emphasis is written as HTML.
    """
    codes, texts = [], [""]  # The code at an index stands between that text and the next.
    for piece in pieces:
        if isinstance(piece, Code):
            codes.append(piece)
            texts.append("")
        else:
            texts[-1] += piece
    invalid = set()
    # From the outside in. Both texts are read away from the mark.
    for kind, step in (("open", 1), ("close", -1)):
        for at, code in list(enumerate(codes))[::step]:
            if not _is_emphasis(code, kind):
                continue
            outside, inside = (at, at + 1)[::step]
            outer, inner = texts[outside][::-step], texts[inside][::step]
            if outer[:1].isalnum() and (code.value[0] == "_" or not inner[:1].isalnum()):
                size = _WORD_PART.match(outer).end()
                texts[outside] = outer[size:][::-step]
                texts[inside] = (outer[:size][::-1] + inner)[::step]
                invalid |= {code} if outer[size : size + 1].isalnum() else set()
    partners: dict[Code, Code] = {}
    is_well_nested(codes, partners)
    tags = {}
    for last, first in partners.items():
        if not invalid.isdisjoint((first, last)):
            tags[first] = Code("open", f"<{first.name}>", first.name)
            tags[last] = Code("close", f"</{last.name}>", last.name)
    rest = (
        x for code, text in zip(codes, texts[1:], strict=True) for x in (tags.get(code, code), text)
    )
    return joined([texts[0], *rest])
