"""Takes markup off a text: HTML, XML and XLIFF tags, Markdown links, footnotes and line breaks.

Plain text and HTML differ only in what counts as a tag, and in entities and line breaks.
"""

import html
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import count, groupby
from typing import Literal

import regex

from attnmt.inference.parts import Line, Role, Segment, Tag
from attnmt.text.patterns import Pattern
from attnmt.text.spans import find_spans, inside

# These elements end a sentence. Any other stands within one.
BLOCKS = frozenset(
    """address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li link main
    menu meta nav ol optgroup option p pre script section select source style summary table target
    tbody td textarea tfoot th thead title tr trans-unit ul""".split()  # noqa: SIM905
)
# Their content is code or, for XLIFF's, the markup of the original document.
CODE = {"code", "kbd", "math", "pre", "samp", "script", "style", "svg", "textarea", "var"}
_NATIVE_CODE = {"bpt", "ept", "it", "ph"}
# Empty elements that may stand for a word, as XLIFF's do for a variable.
_LIKE_WORDS = {"img", "input", "ph", "x"}
# Side by side, two of these may be parts of one sentence. Two links, or two strings, are not.
_STYLES = {"b", "em", "font", "g", "i", "mark", "pc", "s", "small", "span", "strong", "u"}
_LINKS = {"a", "[]"}
VOID = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}

_ATTRIBUTES = r"""(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+"""
# Every branch also ends at the end of the input, so unclosed markup is not scanned twice.
_IN_HTML = Pattern(
    rf"(?s)<!--.*?(?:-->|\Z)|<[!?]{_ATTRIBUTES}(?:>|\Z)"
    rf"|<(?P<slash>/?)(?P<name>[A-Za-z][\w:-]*+){_ATTRIBUTES}(?:>|\Z)"
)
_DESTINATION = r"""\](?:\((?:[^\s()]|\([^\s()]*+\)){1,2000}+(?: "[^"]*+")?\)|\[[\w -]{0,50}+\])"""
# In plain text `<` is often just a sign, so only a well-formed tag counts. So does an entity,
# unless it is one that Moses escapes a tokenised corpus with.
_IN_TEXT = Pattern(
    r"<!--[^>]{0,500}-->"
    r"""|<(?P<slash>/?)(?P<name>[A-Za-z][\w:-]*+)"""
    r"""(?:\s++[\w:-]++(?:=(?:"[^"]{0,2000}+"|'[^']{0,2000}+'|[^\s<>"']++))?){0,30}+\s*+/?>"""
    r"|(?P<fence>(?m:^[ \t]*+(?P<ticks>```++|~~~++)[^`\n]*+\n(?s:.*?)(?:^[ \t]*+(?P=ticks)|\Z)"
    r"|^\[[^\]\n]{1,100}+\]: \S++$))"
    rf"|(?P<link>(?<!\w)!?\[)(?=(?:!\[[^\]\n]*+{_DESTINATION}|[^\[\]\n]){{1,500}}+{_DESTINATION})"
    rf"|(?P<destination>{_DESTINATION})"
    # A footnote's mark, or an optional ending: book(s).
    r"|(?<=[\p{L}\p{M}.,;:!?])\[\^?\d{1,3}\](?![(_])|(?<=\p{L})\((?:\p{Ll}{1,3}|\d)\)"
    r"|(?P<escape>(?:\\[nrt])++)|&(?!apos;|quot;|amp;|[lg]t;|\#(?:9[13]|124);)\#?\w{2,8};"
    r"|(?P<newline>(?<![ \t])[ \t]*+[\r\n][\s>]*+|[\r\n][\s>]*+)"
    r"|(?P<tab>\t[ \t]*+)|(?P<bar>\|)"
)
_TABLE_ROW = Pattern(r"(?m)^[ \t]*+\|.*")
_NOT_TRANSLATED = Pattern(
    r"""(?i)\s(?:its:)?translate\s*=\s*["']?no\b|\sclass\s*=\s*["']?[\w\s-]*\bnotranslate\b"""
)
_IS_CODE = Pattern(r"[`\\{]|<[%?]")
_UNFINISHED = Pattern(r"[\p{L}\p{M}\p{N},]\Z")
_CONTINUES = Pattern(r"\(?[\p{Ll}\p{Lo}\d]")
_NUMBERED = Pattern(r"\(?\w{1,3}\)\s|\d++\.\s")
_LONG_REFERENCE = Pattern(r"&#[0-9]{100,}+")
_FULL_LINE = 55
_TERMINAL = Pattern(r"\p{Sentence_Terminal}")
_LETTER = Pattern(r"\p{L}")
_FIRST_OBJECT = 0xF0000
# Deeper pairs are treated as single tags, which bounds the recursion that puts them back.
MAX_NESTING = 100


@dataclass(slots=True)
class _Token:
    """A stretch of the input. An `object` is copied like a number; a `block` ends a sentence."""

    text: str
    kind: Literal["text", "open", "close", "single", "break", "object", "block"]
    name: str = ""


def take_off_markup(
    text: str, is_html: bool, seldom_last: Container[str] = ()
) -> tuple[Line, dict[int, str]]:
    """The text's paragraphs, as segments with tags, and what stands between them.

    In a segment, an element that is not translated is one private-use character. The second result
    maps those back, for `str.translate`. A line that ends in a word that is `seldom_last` goes on.
    """
    if not (is_html or _IN_TEXT.search(text)):
        return [_paragraph([_Token(text, "text")], is_html)], {}
    tokens = _join_untranslated(list(_tokens(text, is_html)))
    _match_pairs(tokens, is_html)
    tokens = _separate_neighbours(tokens)
    _find_tags_for_words(tokens)
    _join_wrapped_lines(tokens, seldom_last)
    _separate_menus(tokens)
    unused = (code for code in count(_FIRST_OBJECT) if chr(code) not in text)
    objects: dict[int, str] = {}
    line: Line = []
    start = 0
    for end, token in enumerate([*tokens, _Token("", "block")]):
        if token.kind == "object":
            objects[code := next(unused)] = token.text
            token.text, token.kind = chr(code), "text"
        elif token.kind == "block":
            line += [_paragraph(tokens[start:end], is_html), token.text]
            start = end + 1
    return line, objects


def _tokens(text: str, is_html: bool) -> Iterator[_Token]:
    done = 0
    spans = find_spans(text, False) if not is_html and _IS_CODE.search(text) else []
    in_code = inside(x for x in spans if _IS_CODE.search(text, *x))
    in_tables = inside((row.start(), row.end() + 1) for row in _TABLE_ROW.finditer(text))
    for match in (_IN_HTML if is_html else _IN_TEXT).finditer(text):
        is_text = match.lastgroup == "bar" and match.end() not in in_tables
        if not is_html and (is_text or (match.start() in in_code and match.lastgroup != "fence")):
            continue
        yield _Token(text[done : match.start()], "text")
        done, name, kind = match.end(), (match["name"] or "").lower(), match.lastgroup
        if name == "br" or kind in ("newline", "escape"):
            yield _Token(match[0], "break")
        elif kind in ("link", "destination"):
            yield _Token(match[0], "open" if kind == "link" else "close", "[]")
        elif kind in ("tab", "bar", "fence"):
            yield _Token(match[0], "block")
        elif not name or name in VOID or match[0].endswith("/>"):
            yield _Token(match[0], "block" if name in BLOCKS else "single", name)
        else:
            yield _Token(match[0], "close" if match["slash"] else "open", name)
    yield _Token(text[done:], "text")


def _join_untranslated(tokens: list[_Token]) -> list[_Token]:
    """Make one token of each element whose content is kept: code, or under `translate="no"`."""
    closes: dict[int, int] = {}
    opened: dict[str, list[int]] = {}
    for at, token in enumerate(tokens):
        if token.kind == "open":
            opened.setdefault(token.name, []).append(at)
        elif token.kind == "close" and opened.get(token.name):
            closes[opened[token.name].pop()] = at
    joined, at = [], 0
    while at < len(tokens):
        token, name = tokens[at], tokens[at].name
        # An exponent, an index or a footnote's mark belongs to the word before it.
        is_small = (
            name in ("sub", "sup") and closes.get(at) == at + 2 and len(tokens[at + 1].text) <= 4
        )
        kept = (
            is_small or name in CODE or name in _NATIVE_CODE or _NOT_TRANSLATED.search(token.text)
        )
        if token.kind == "open" and kept and (at in closes or name in ("script", "style")):
            end = closes.get(at, len(tokens) - 1)
            text = "".join(each.text for each in tokens[at : end + 1])
            single = is_small or name in _NATIVE_CODE
            token = _Token(
                text,
                "block" if name in BLOCKS else "single" if single else "object",
                name * single,
            )
            at = end
        joined.append(token)
        at += 1
    return joined


def _match_pairs(tokens: list[_Token], is_html: bool) -> None:
    """Leave as `open` and `close` only inline tags that are well nested."""
    opened: list[_Token] = []
    lone: list[_Token] = []
    for token in tokens:
        if token.name in BLOCKS:
            token.kind = "block"
        elif token.kind == "open":
            (opened if len(opened) < MAX_NESTING else lone).append(token)
        elif token.kind == "close" and token.name in [each.name for each in opened]:
            while (inner := opened.pop()).name != token.name:
                lone.append(inner)
        elif token.kind == "close":
            token.kind = "single"
    for token in [*lone, *opened]:
        # In plain text, `<name>` by itself stands for a word.
        is_word = not is_html and regex.fullmatch(r"<[\w-]{3,}>", token.text)
        token.kind = "object" if is_word else "single"


def _separate_neighbours(tokens: list[_Token]) -> list[_Token]:
    """End a sentence between two elements of one name that have no text between them."""
    separated: list[_Token] = []
    closed = None  # The last tag, while nothing but line breaks has followed it.
    for token in tokens:
        if token.kind == "open" and closed and closed.name == token.name:
            touches = separated[-2] is closed
            before = separated[-3].text[-1:] if touches else ""
            if token.name not in _STYLES or before.isdigit():
                separated.append(_Token("", "block"))
        is_blank = not token.text or (token.text.isspace() and "\n" in token.text)
        if token.kind != "break" and not is_blank:
            closed = token if token.kind == "close" else None
        separated.append(token)
    return separated


def _separate_menus(tokens: list[_Token]) -> None:
    """Make a text of each link, in a paragraph that has several links and no other words."""
    for _, paragraph in groupby(tokens, lambda token: token.kind == "block"):
        ends: list[_Token] = []
        depth = 0
        for token in paragraph:
            if token.name in _LINKS and token.kind in ("open", "close"):
                ends.append(token)
                depth += 1 if token.kind == "open" else -1
            elif token.kind == "text" and depth <= 0 and _LETTER.search(_unescaped(token.text)):
                break
        else:
            for token in ends if len(ends) > 2 else ():
                token.kind = "block"


def _find_tags_for_words(tokens: list[_Token]) -> None:
    """Make an object of each empty element that stands where a word would."""
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.kind == "single" and token.name in _LIKE_WORDS:
            follows_a_word = before.text.endswith(" ") and _UNFINISHED.search(before.text.rstrip())
            opens = not before.text.strip() and after.text[:1] == " " and after.text[1:2].islower()
            if opens or (follows_a_word and not after.text[:1].isalnum()):
                token.kind = "object"


def _join_wrapped_lines(tokens: list[_Token], seldom_last: Container[str]) -> None:
    """Leave as a `break` only one that is within a sentence. A list of words has none."""
    lines, breaks = [""], []
    for token in tokens:
        if token.kind in ("break", "block"):
            lines.append("")
            breaks.append(token)
        elif token.kind in ("text", "object"):
            lines[-1] += token.text if token.kind == "text" else "x"
    reaches_a_stop = False
    for token, before, after in reversed(list(zip(breaks, lines, lines[1:], strict=False))):
        before, after = before.strip(), after.strip()
        reaches_a_stop = reaches_a_stop or bool(_TERMINAL.search(after))
        must_go_on = (
            before.endswith(",") and " " in before[:-1] and after[:1].islower()
        ) or before.rpartition(" ")[2] in seldom_last
        goes_on = (
            must_go_on or len(before) >= _FULL_LINE or (reaches_a_stop and _CONTINUES.match(after))
        )
        one_line = len((token.text + ".").splitlines()) <= 2
        starts_a_word = after.lstrip("(")[:1].isalnum() and not _NUMBERED.match(after)
        if not (
            token.kind == "break"
            and one_line
            and goes_on
            and starts_a_word
            and _UNFINISHED.search(before)
        ):
            token.kind, reaches_a_stop = "block", False


def with_readable_references(page: str) -> str:
    """Make U+FFFD of a character reference with so many digits that Python would refuse it.

    The page keeps its length.
    """
    return _LONG_REFERENCE.sub(lambda found: "&#x" + "FFFD".zfill(len(found[0]) - 3), page)


def _unescaped(text: str) -> str:
    return html.unescape(with_readable_references(text))


def _paragraph(tokens: list[_Token], is_html: bool) -> str | Segment:
    texts = [token.text if token.kind == "text" else "" for token in tokens]
    texts = list(map(_unescaped, texts)) if is_html else texts
    plain = "".join(texts)
    if not any(map(str.isalnum, plain)):
        return "".join(token.text for token in tokens)
    text, tags, read, absorbed = "", [], 0, False
    for token, own in zip(tokens, texts, strict=True):
        role: Role
        before, after = text[-1:], plain[read : read + 1]
        if token.kind == "text":
            text, read = text + own[absorbed:], read + len(own)
            absorbed = absorbed and not own
            continue
        if token.kind in ("open", "close"):
            role = "open" if token.kind == "open" else "close"
        elif before.isspace():
            role = "before"
            if after == " " and not absorbed:  # The space after it goes with it.
                token.text, absorbed = token.text + " ", True
        elif token.kind == "break" or (before.isalnum() and after.isalnum()):
            role = "between"
        else:
            role = "after"
        tags.append(Tag(len(text), token.text, role))
        text += " " * (role == "between")
    return Segment(text, tags=tags, is_html=is_html)
