"""Word documents. Each paragraph's runs are built anew, and every other part is copied."""

import io
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from lxml import etree

from attnmt.common.languages import closest
from attnmt.documents.job import Job
from attnmt.documents.paragraph import Code, Paragraph, Piece, mark
from attnmt.errors import UserError
from attnmt.fileformats import xml
from attnmt.fileformats.archives import archive_faults, checked_members
from attnmt.fileformats.known import HEAD_BYTES, identify
from attnmt.fileformats.xml import Element, local_name

MAX_PARTS, MAX_UNPACKED_BYTES, MAX_XML_BYTES = 10_000, 500_000_000, 100_000_000

_TEXT_PART = re.compile(
    r"wordprocessingml\.(document\.main|header|footer|footnotes|endnotes|comments|styles)\+xml"
)
_CODE_STYLE = re.compile(r"(?i:verbatim|preformatted)|Code(?![a-z])|^code|Tok$")
# Elements that hold runs. The first is put back as a link is, and the others as styles are.
_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "dir", "bdo")
# What Word notes while it checks spelling and lays pages out. It does so again.
_TRANSIENT = ("proofErr", "lastRenderedPageBreak", "softHyphen")
_CHARACTERS = {"tab": "\t", "noBreakHyphen": "\u2011"}


class _Content(NamedTuple):
    """Something that a run holds, text or an element, and that run's properties (w:rPr)."""

    item: str | Element
    properties: Element | None

    @property
    def look(self) -> tuple[object, ...]:
        """Equal for runs that look alike. Word splits runs for many other reasons."""
        found = () if self.properties is None else self.properties.iterdescendants()
        unseen = ("lang", "noProof", "webHidden")
        return tuple((x.tag, *sorted(x.items())) for x in found if local_name(x) not in unseen)

    @property
    def is_code(self) -> bool:
        return self.properties is not None and _has_code_style(self.properties.find("{*}rStyle"))

    @property
    def field_mark(self) -> str:
        """ "begin", "separate" or "end", for the marks of a field such as a page number."""
        is_mark = not isinstance(self.item, str) and local_name(self.item) == "fldChar"
        return _attribute(self.item, "fldCharType") if is_mark else ""


class _Look(NamedTuple):
    """The value of a pair of codes: the properties of the text between them."""

    properties: Element | None


class _Container(NamedTuple):
    """The value of a pair of codes: an element that holds runs, and their usual properties."""

    element: Element
    properties: Element | None


type _Item = _Content | Element


def translate_docx(job: Job) -> bytes:
    if not job.data.startswith(b"PK"):
        found = identify("", job.data[:HEAD_BYTES])
        raise UserError(f"{job.name} is not DOCX" + (f", but {found.what}" if found else ""))
    with archive_faults(job.name), zipfile.ZipFile(io.BytesIO(job.data)) as archive:
        parts = _text_parts(job, archive)
        paragraphs = {
            Paragraph(pieces, f"{name}, paragraph {number}"): _Container(element, usual)
            for name, root in parts.items()
            for number, element in enumerate(root.iterfind(".//{*}p"), 1)
            if element.prefix == root.prefix
            and not _has_code_style(element.find("{*}pPr/{*}pStyle"))
            for pieces, usual in [_pieces(element)]
        }
        job.translate(paragraphs)
        for paragraph, container in paragraphs.items():
            if paragraph.is_changed:
                _rebuild(container, paragraph.translation)
        for root in parts.values():
            _set_language(root, job)
        return _repacked(archive, parts)


def _text_parts(job: Job, archive: zipfile.ZipFile) -> dict[str, Element]:
    """The root of the body, and of each part with headers, footers, notes, comments or styles."""
    sizes = {x.filename: x.file_size for x in checked_members(job.name, archive, MAX_PARTS)}

    def check_size(size: int, limit: int, what: str) -> None:
        if size > limit:
            raise UserError(f"{job.name} unpacks to more than {limit // 10**6} MB{what}, the limit")

    def parse(names: list[str]) -> dict[str, Element]:
        if missing := [name for name in names if name not in sizes]:
            raise UserError(f"{job.name} is not a whole Word document: it has no {missing[0]}")
        check_size(sum(sizes[name] for name in names), MAX_XML_BYTES, " of text and markup")
        return {name: xml.parse(archive.read(name), f"{job.name}, {name},") for name in names}

    check_size(sum(sizes.values()), MAX_UNPACKED_BYTES, "")
    [types] = parse(["[Content_Types].xml"]).values()
    names = [
        part.get("PartName", "").lstrip("/")
        for part in types.iterfind("{*}Override")
        if _TEXT_PART.search(part.get("ContentType", ""))
    ]
    parts = parse([name for name in dict.fromkeys([*names, "word/document.xml"]) if name in sizes])
    if not any(local_name(root) == "document" for root in parts.values()):
        raise UserError(f"{job.name} is not a whole Word document: it has no body")
    return parts


def _repacked(archive: zipfile.ZipFile, parts: dict[str, Element]) -> bytes:
    with zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        for member in {each.filename: each for each in archive.infolist()}.values():
            info = zipfile.ZipInfo(member.filename, member.date_time)
            info.compress_type = member.compress_type
            if member.filename in parts:
                new.writestr(info, xml.serialise(parts[member.filename]))
                continue
            with archive.open(member) as source, new.open(info, "w") as target:
                shutil.copyfileobj(source, target)
    return result.getvalue()


def _set_language(root: Element, job: Job) -> None:
    """Word would else underline every word of the translation as misspelt."""
    for element in root.iterfind(".//{*}lang"):
        for key, code in element.items():
            if key.endswith("}val") and code and closest(code, job.sources):
                element.set(key, job.target)


def _attribute(element: Element, name: str) -> str:
    return str(element.get(_sibling_tag(element, name), ""))


def _sibling_tag(element: Element, name: str) -> str:
    """The tag `name` in the element's namespace, which differs in "strict" documents."""
    return f"{element.tag.rpartition('}')[0]}}}{name}"


def _has_code_style(style: Element | None) -> bool:
    return style is not None and bool(_CODE_STYLE.search(_attribute(style, "val")))


def _items(container: Element) -> Iterator[_Item]:
    """The container's children, with each run taken apart."""
    for child in container:
        name = local_name(child)
        if name != "r":
            yield from [] if name in _TRANSIENT or name.endswith("Pr") else [child]
            continue
        properties = child.find("{*}rPr")
        for item in child:
            if (name := local_name(item)) == "t" or name in _CHARACTERS:
                text = _CHARACTERS.get(name) or (item.text or "").replace("\n", " ")
                yield from [_Content(text, properties)] if text else []
            elif name != "rPr" and name not in _TRANSIENT:
                yield _Content(item, properties)


def _pieces(container: Element) -> tuple[list[Piece], Element | None]:
    """The container's text and codes, and its commonest properties, which need no code."""
    items = list(_items(container))
    texts = [x for x in items if isinstance(x, _Content) and isinstance(x.item, str)]
    looks = {id(x): x.look for x in texts}
    lengths: Counter[object] = Counter()
    for content in texts:
        lengths[looks[id(content)]] += 0 if content.is_code else len(content.item.strip())
    # Text with no properties is the usual kind if there is any, however little.
    usual = () if lengths[()] else max(lengths, key=lengths.__getitem__, default=())
    properties = next((x.properties for x in texts if looks[id(x)] == usual), None)

    pieces: list[Piece] = []
    current = usual

    def set_look(look: object, own: Element | None = None) -> None:
        nonlocal current
        if look != current:
            pieces.extend([Code("close", _Look(None), _like(current))] * (current != usual))
            pieces.extend([Code("open", _Look(own), _like(look))] * (look != usual))
            current = look

    for item in _with_fields(items):
        if isinstance(item, _Content) and isinstance(item.item, str) and not item.is_code:
            set_look(looks[id(item)] if item.item.strip() else current, item.properties)
            pieces.append(item.item)
            continue
        found = _codes(item)
        if not all(isinstance(each, Code) and each.ordered for each in found):
            set_look(usual)
        pieces += found
    set_look(usual)
    return pieces, properties


def _like(look: object) -> str:
    """An exponent or an index stays with the word before it, as a <sup> does."""
    return "sup" if "superscript" in str(look) or "subscript" in str(look) else "g"


def _with_fields(items: list[_Item]) -> Iterator[_Item | Code]:
    """A link field is a pair around its text. Any other field is a word, as Word works it out."""
    marks = [item.field_mark if isinstance(item, _Content) else "" for item in items]
    opened, separators, ends = [], {}, {}
    for at, kind in enumerate(marks):
        if kind == "begin":
            opened.append(at)
        elif kind == "separate" and opened:
            separators[opened[-1]] = at
        elif kind == "end" and opened:
            ends[opened.pop()] = at
    at, closes = 0, set()
    while at < len(items):
        last = at
        if at in ends:
            last = separators.get(at, ends[at])
            own = (x.item for x in items[at:last] if isinstance(x, _Content))
            instruction = "".join(x.text or "" for x in own if not isinstance(x, str))
            if at in separators and instruction.lstrip().startswith("HYPERLINK"):
                closes.add(ends[at])
                yield Code("open", items[at : last + 1], "a")
            else:
                last = ends[at]
                yield Code("word" if at in separators else "single", items[at : last + 1], "sup")
        else:
            yield Code("close", [items[at]], "a") if at in closes else items[at]
        at = last + 1


def _codes(item: _Item | Code) -> list[Piece]:
    """The pieces for anything but prose. A code's value is a list of items to put back."""
    if isinstance(item, Code):
        return [item]
    if isinstance(item, _Content) and isinstance(item.item, str):
        return [Code("word", [item])]
    name = local_name(item.item if isinstance(item, _Content) else item)
    if name in _CONTAINERS or (name == "sdt" and item.find("{*}sdtContent") is not None):  # type: ignore[union-attr]
        element = item.find("{*}sdtContent") if name == "sdt" else item  # type: ignore[union-attr]
        inner, properties = _pieces(element)
        value, like = _Container(element, properties), "a" if name == "hyperlink" else "span"
        return [Code("open", value, like), *inner, Code("close", value, like)]
    if name in ("br", "cr"):
        return [Code("single", [item], "br")]
    if name in ("drawing", "pict", "object", "AlternateContent"):
        return [Code("single", [item], "img")]
    if name in ("oMath", "fldSimple", "sym"):
        return [Code("word", [item])]
    if name in ("footnoteReference", "endnoteReference"):
        return [Code("single", [item], "sup")]
    return [mark([item])]


def _rebuild(paragraph: _Container, pieces: list[Piece]) -> None:
    """Put the translation in place of the paragraph's runs. Elements are moved, not copied."""
    states = [_emptied(paragraph)]
    for piece in pieces:
        parent, properties = states[-1]
        value = [_Content(piece, properties)] if isinstance(piece, str) else piece.value
        if isinstance(value, list):
            for item in value:
                parent.append(_run(parent, item) if isinstance(item, _Content) else item)
        elif isinstance(piece, Code) and piece.kind == "close":
            states.pop()
        elif isinstance(value, _Look):
            states.append(_Container(parent, value.properties))
        else:
            is_control = local_name(value.element) == "sdtContent"
            parent.append(value.element.getparent() if is_control else value.element)
            states.append(_emptied(value))


def _emptied(container: _Container) -> _Container:
    for child in list(container.element):
        if not local_name(child).endswith("Pr"):
            container.element.remove(child)
    return container


def _run(parent: Element, content: _Content) -> Element:
    run = etree.SubElement(parent, _sibling_tag(parent, "r"))
    if content.properties is not None:
        run.append(copy(content.properties))
    if not isinstance(content.item, str):
        run.append(content.item)
        return run
    names = {character: name for name, character in _CHARACTERS.items()}
    for part in filter(None, re.split(f"([{''.join(names)}])", content.item)):
        element = etree.SubElement(run, _sibling_tag(parent, names.get(part, "t")))
        if part not in names:
            element.text = part
            element.set(xml.SPACE, "preserve")
    return run
