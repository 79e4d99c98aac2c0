"""HTML. Only text and a few attributes change: every other character of the page stays."""

import codecs
import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from attnmt.common.languages import closest
from attnmt.documents.job import Job
from attnmt.documents.paragraph import Code, Paragraph, Piece, mark, render
from attnmt.inference.markup import BLOCKS, CODE, VOID, with_readable_references

_PROSE_ATTRIBUTES = {"alt", "title", "placeholder", "aria-label"}
_LANGUAGE_ATTRIBUTES = {"lang", "xml:lang"}
_PROSE_METADATA = re.compile(r"(?i)(og:|twitter:)?(description|title)")
# Their content is not markup, or is in another language than HTML.
_OPAQUE = CODE | {"iframe", "noembed", "noframes", "xmp"}
# An element whose end tag may be left out, and those whose start tag then ends it.
_ENDED_BY = {
    "p": BLOCKS - {"button", "script", "select", "style", "textarea"},
    "option": {"option", "optgroup"},
    **dict.fromkeys(("td", "th"), {"td", "th", "tr"}),
    **dict.fromkeys(("dt", "dd"), {"dt", "dd"}),
    **{name: {name} for name in ("li", "tr")},
}
_ATTRIBUTE = re.compile(r"""[\s/]*+([^\s/>][^\s/=>]*+)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_SPACES = re.compile(r"[ \t\n\f]+")
_DECLARED = re.compile(
    rb"""(?i)<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?([\w-]+)"""
)


class Token(NamedTuple):
    kind: Literal["text", "start", "end", "empty", "other"]
    name: str
    attributes: dict[str, str | None]
    raw: str = ""
    line: int = 0


class _Tokenizer(HTMLParser):
    """Notes where each token starts, so that its own characters can be kept."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[tuple[int, int], Token]] = []

    def _note(self, token: Token) -> None:
        self.found.append((self.getpos(), token))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note(Token("empty" if tag in VOID else "start", tag, dict(attrs)))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note(Token("empty", tag, dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        self._note(Token("end", tag, {}))

    def handle_data(self, data: str) -> None:
        self._note(Token("text", data, {}))

    def handle_comment(self, data: str) -> None:
        self._note(Token("other", "", {}))

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def tokens(page: str, first_line: int = 1) -> Iterator[Token]:
    """Tokens whose `raw` texts add up to the page. The `name` of a text is what it reads as."""
    tokenizer = _Tokenizer()
    tokenizer.feed(with_readable_references(page))
    read = tokenizer.getpos() if tokenizer.rawdata.startswith("<") else None
    if read is None:
        tokenizer.close()
    found = [((1, 0), Token("other", "", {})), *tokenizer.found]
    found += [(read, Token("other", "", {}))] if read else []  # A tag that never ends.
    lines = [0, *accumulate(len(line) + 1 for line in page.split("\n"))]
    starts = [lines[line - 1] + column for (line, column), _ in found]
    for ((line, _), token), (start, end) in zip(found, pairwise([*starts, len(page)]), strict=True):
        if start < end:
            yield token._replace(raw=page[start:end], line=first_line + line - 1)


@dataclass
class Markup:
    """Text to copy, but for the `Value`s in it."""

    parts: list[str | Markup | Value] = field(default_factory=list)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


@dataclass
class Value:
    """A paragraph that is written by `write` if it changed, and else as its `original`."""

    paragraph: Paragraph
    original: str | Markup
    write: Callable[[list[Piece]], str]

    def __str__(self) -> str:
        paragraph = self.paragraph
        return self.write(paragraph.translation) if paragraph.is_changed else str(self.original)


class _Element(NamedTuple):
    """`is_kept` and `is_opaque` are about its content."""

    name: str
    is_kept: bool = False
    is_opaque: bool = False
    keeps_attributes: bool = False


class HtmlReader:
    """Turns tokens into pieces, and knows which elements are open. Markdown's HTML uses it too."""

    def __init__(self, job: Job) -> None:
        self._sources, self._target = job.sources, job.target
        self.paragraphs: list[Paragraph] = []
        self._open = [_Element("")]
        self._open_names: Counter[str] = Counter()

    @property
    def is_keeping(self) -> bool:
        """Whether text here is code, or under `translate="no"`."""
        return self._open[-1].is_kept

    def value(
        self,
        pieces: list[Piece],
        line: int,
        original: str | Markup,
        write: Callable[[list[Piece]], str],
    ) -> Value:
        self.paragraphs.append(Paragraph(pieces, f"line {line}"))
        return Value(self.paragraphs[-1], original, write)

    def blocks(self, page: str, first_line: int = 1) -> Markup:
        """The page, cut into paragraphs at its block elements."""
        result, original, line = Markup(), Markup(), first_line
        pieces: list[Piece] = []
        for token in [*tokens(page, first_line), None]:
            is_block = not token or self._is_block(token)
            if token:
                line = line if pieces else token.line
                markup, piece = self.read(token)
            if not is_block:
                original.parts.append(markup)
                add_piece(pieces, piece)
                continue
            if any(isinstance(each, str) and each.strip() for each in pieces):
                result.parts.append(self._paragraph(pieces, line, original))
            else:
                result.parts += original.parts
            result.parts += [markup] if token else []
            original, pieces = Markup(), []
        return result

    def _is_block(self, token: Token) -> bool:
        is_tag = token.kind in ("start", "end", "empty")
        in_drawing = self._open_names["svg"] and token.name in ("title", "style", "script")
        return is_tag and token.name in BLOCKS and not in_drawing

    def _paragraph(self, pieces: list[Piece], line: int, original: Markup) -> Value:
        """The spaces around a paragraph stay. Those in it count as one, as in a browser."""
        text = str(original.parts[0]), str(original.parts[-1])
        before = text[0][: len(text[0]) - len(text[0].lstrip(" \t\n"))]
        after = text[1][len(text[1].rstrip(" \t\n")) :]
        pieces = [_SPACES.sub(" ", x) if isinstance(x, str) else x for x in pieces]

        def write(translation: list[Piece]) -> str:
            return before + render(translation, _escape_text).strip(" \t\n") + after

        return self.value(pieces, line, original, write)

    def read(self, token: Token) -> tuple[str | Markup, Piece]:
        """The token as it is to be written, and as a piece of a paragraph."""
        kind, name, was_keeping = token.kind, token.name, self.is_keeping
        if kind == "text":
            return token.raw, Code("word", Markup([token.raw]), "kept") if was_keeping else name
        markup: str | Markup = token.raw
        is_kept = was_keeping
        if kind == "end" and self._open_names[name]:
            while (element := self._close()).name != name:
                pass
            is_kept = element.is_kept
        elif kind in ("start", "empty"):
            while name in _ENDED_BY.get(self._open[-1].name, ()):
                self._close()
            element = self._element(token)
            is_kept = element.is_kept
            markup = (
                self._tag(token) if token.attributes and not element.keeps_attributes else markup
            )
            if kind == "start":
                self._open.append(element)
                self._open_names[name] += 1
        if is_kept:
            return markup, Code("single", Markup([markup]), "kept")
        if kind == "other" or (kind == "empty" and name not in ("br", "img", "input")):
            return markup, mark(markup)
        name = name if re.fullmatch(r"[a-z][a-z\d-]*", name) and name not in BLOCKS else "span"
        return markup, Code({"start": "open", "end": "close"}.get(kind, "single"), markup, name)  # type: ignore[arg-type]

    def _close(self) -> _Element:
        self._open_names[self._open[-1].name] -= 1
        return self._open.pop()

    def _element(self, token: Token) -> _Element:
        parent, attributes = self._open[-1], token.attributes
        is_opaque = parent.is_opaque or token.name in _OPAQUE
        setting = attributes.get("translate", attributes.get("its:translate", "inherit"))
        if "notranslate" in (attributes.get("class") or "").split():
            setting = "no"
        is_kept = {"no": True, "yes": False, "": False}.get((setting or "").lower(), parent.is_kept)
        return _Element(token.name, is_kept or is_opaque, is_opaque, is_kept or parent.is_opaque)

    def _tag(self, token: Token) -> str | Markup:
        """A start tag, with its prose attributes as values and its language changed."""
        attributes, raw = token.attributes, token.raw
        names = set(_PROSE_ATTRIBUTES)
        if token.name == "meta":
            label = attributes.get("name") or attributes.get("property") or ""
            names |= {"content"} if _PROSE_METADATA.fullmatch(label) else set()
        elif token.name in ("option", "optgroup", "track"):
            names.add("label")
        # A named button sends its value to the server.
        elif attributes.get("type") in ("submit", "button", "reset") and "name" not in attributes:
            names.add("value")
        if (names | _LANGUAGE_ATTRIBUTES).isdisjoint(attributes):
            return raw
        markup, done = Markup(), 0
        for found in _ATTRIBUTE.finditer(raw, len(token.name) + 1):
            name, new = found[1].lower(), None
            if found[2] and name in names and (text := attributes.get(name)):
                new = self.value([_SPACES.sub(" ", text)], token.line, found[2], _quoted)
            elif found[2] and name in _LANGUAGE_ATTRIBUTES and self._changes_language(token, name):
                new = Markup([_quoted([self._target])])  # type: ignore[assignment]
            if new:
                markup.parts += [raw[done : found.start(2)], new]
                done = found.end(2)
        markup.parts.append(raw[done:])
        return markup

    def _changes_language(self, token: Token, attribute: str) -> bool:
        """Whether the element is the page, or says that its prose is in a source language."""
        is_source = closest(token.attributes.get(attribute) or "", self._sources)
        return token.name == "html" or bool(is_source and token.name not in _OPAQUE)


def add_piece(pieces: list[Piece], piece: Piece) -> None:
    """Append a piece. Kept ones in a row become one, which is a word if any has text."""
    last = pieces[-1] if pieces else ""
    if isinstance(last, str) and isinstance(piece, str) and pieces:
        pieces[-1] = last + piece
    elif isinstance(last, Code) and isinstance(piece, Code) and last.name == piece.name == "kept":
        last.value.parts += piece.value.parts
        last.kind = "word" if piece.kind == "word" and str(piece.value).strip() else last.kind
    else:
        pieces.append(piece)


def _escape_text(text: str) -> str:
    return html.escape(text, quote=False)


def _quoted(pieces: list[Piece]) -> str:
    return '"' + _escape_text(render(pieces)).replace('"', "&quot;") + '"'


def _declared_encoding(data: bytes) -> str | None:
    """The page's own encoding, by the rules of browsers: Latin-1 and ASCII mean Windows-1252."""
    try:
        found = _DECLARED.search(data, 0, 4096)
        name = codecs.lookup(found[1].decode()).name if found else None
    except LookupError:
        return None
    return {"iso8859-1": "cp1252", "ascii": "cp1252", "utf-16": "utf-8"}.get(name or "", name)


def translate_html(job: Job) -> bytes:
    """The page keeps its encoding, so that what it or its server declares stays true."""
    text, reader = job.text(_declared_encoding(job.data)), HtmlReader(job)
    page = reader.blocks(text.content)
    job.translate(reader.paragraphs)
    return text.encode(str(page), text.encoding, "xmlcharrefreplace")
