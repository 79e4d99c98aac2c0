"""XLIFF 1.x and 2.x. Empty targets are filled, and marked as needing review."""

import io
import re
from collections.abc import Iterator
from copy import copy

from lxml import etree

from attnmt.documents.job import Job
from attnmt.documents.messages import with_directives
from attnmt.documents.paragraph import Code, Paragraph, Piece, is_well_nested, mark
from attnmt.fileformats.xliff import Segment, is_empty, segments
from attnmt.fileformats.xml import LANG, SPACE, Element, local_name, serialise

# Codes that are empty elements, and yet open or close a pair.
_OPENS, _CLOSES = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_WRAPPED_LINE = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]\s*+")


def translate_xliff(job: Job) -> bytes:
    found = list(segments(io.BytesIO(job.data), job.name, keep=True))
    targets: dict[Paragraph, Element] = {}
    for segment in found:
        empty = list(_empty_targets(segment)) if segment.is_translatable else []
        for source, target in empty:
            place = f"line {source.sourceline}"
            job.check_languages(*segment.languages, f"line {segment.scope.sourceline}")
            targets[Paragraph(_pieces(source), place)] = target
        if empty:
            _mark_for_review(segment, job.target)
    job.translate(targets)
    for paragraph, target in targets.items():
        _fill(target, paragraph.translation)
    if not targets:
        return job.data
    data = serialise(found[0].scope.getroottree().getroot()) + b"\n"
    return data.replace(b"\n", b"\r\n") if b"\r\n" in job.data else data


def _empty_targets(segment: Segment) -> Iterator[tuple[Element, Element]]:
    """Each source to translate, with the element to fill, which is added if there is none."""
    segmented = segment.parent.find("{*}seg-source")
    source, target = segment.source if segmented is None else segmented, segment.target
    if is_empty(source):
        return
    if target is None:
        target = etree.SubElement(segment.parent, segment.source.tag[: -len("source")] + "target")
        source.addnext(target)
        previous = source.getprevious()
        indent = segment.parent.text if previous is None else previous.tail
        target.tail, source.tail = source.tail, indent if not (indent or "").strip() else None
    # A tool that cuts a unit into sentences leaves a marker in the target for each.
    sources, targets = (
        {marker.get("mid"): marker for marker in each.iterfind(".//{*}mrk[@mtype='seg']")}
        for each in (source, target)
    )
    if sources and sources.keys() == targets.keys():
        yield from ((sources[mid], own) for mid, own in targets.items() if is_empty(own))
    elif is_empty(target):
        yield source, target


def _mark_for_review(segment: Segment, language: str) -> None:
    parent, target = segment.parent, segment.parent.find("{*}target")
    attribute = segment.language_attributes[1]
    segment.scope.set(attribute, segment.scope.get(attribute) or segment.languages[1] or language)
    if segment.source.get(SPACE) and not target.get(SPACE):
        target.set(SPACE, segment.source.get(SPACE))
    if segment.source.get(LANG) and not target.get(LANG):
        target.set(LANG, segment.scope.get(attribute))
    if segment.is_version_2:
        parent.attrib.update({"state": "initial", "subState": "attnmt:needs-review"})
    else:
        target.attrib.update(
            {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        )
        if parent.get("approved") == "yes":
            parent.set("approved", "no")


def _pieces(source: Element) -> list[Piece]:
    settings = (each.get(SPACE) for each in [source, *source.iterancestors()])
    pieces = list(_content(source, next(filter(None, settings), "") == "preserve"))
    codes = [piece for piece in pieces if isinstance(piece, Code)]
    # Pairs that cross, or have an end in another segment, just keep their order.
    is_fixed = source.find(".//*[@canReorder='no']") is not None
    if is_fixed or not is_well_nested(codes):
        for code in codes:
            code.ordered = True
            if code.kind in ("open", "close") and local_name(code.value) in _OPENS | _CLOSES:
                code.kind, code.name = "single", "bx"
    return pieces


def _content(element: Element, keeps_spaces: bool) -> Iterator[Piece]:
    def text(own: str | None) -> list[Piece]:
        return with_directives(own or "" if keeps_spaces else _WRAPPED_LINE.sub(" ", own or ""))

    yield from text(element.text)
    is_protecting = []
    for child in element:
        name = local_name(child)
        is_protected = child.get("translate") == "no" or child.get("mtype") == "protected"
        if name in _OPENS:
            is_protecting.append(is_protected)
            yield Code("open", child, "code" if is_protected else "span")
        elif name in _CLOSES:
            yield Code("close", child, "code" if is_protecting and is_protecting.pop() else "span")
        elif is_protected:
            yield Code("word", child)
        elif name in ("g", "pc", "mrk"):
            like = "p" if child.get("mtype") == "seg" else "g"
            yield Code("open", child, like)
            yield from _content(child, keeps_spaces)
            yield Code("close", child, like)
        elif name in ("x", "ph", "cp"):
            is_break = {child.get("ctype"), child.get("subType")} & {"lb", "xlf:lb"}
            yield Code("single", child, "br" if is_break else "x")
        else:
            yield mark(child)
        yield from text(child.tail)


def _fill(target: Element, pieces: list[Piece]) -> None:
    target.text = None
    del target[:]
    parents = [target]
    for piece in pieces:
        parent = parents[-1]
        value = piece if isinstance(piece, str) else piece.value
        if isinstance(value, str):
            if len(parent):
                parent[-1].tail = (parent[-1].tail or "") + value
            else:
                parent.text = (parent.text or "") + value
        elif isinstance(piece, Code) and piece.name in ("g", "p") and piece.kind != "word":
            if piece.kind == "open":
                parents.append(etree.SubElement(parent, value.tag, value.attrib))
            else:
                parents.pop()
        else:
            parent.append(copy(value))
            parent[-1].tail = None
