"""XML by lxml, with no DTD or external entity ever loaded.

libxml2 refuses elements nested over 256 deep, and entities that multiply a file's size.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from lxml import etree

from attnmt.errors import UserError

type Element = Any  # lxml has no type annotations.

LANG, SPACE = (f"{{http://www.w3.org/XML/1998/namespace}}{name}" for name in ("lang", "space"))


def elements(stream: Any, names: Sequence[str], encoding: str | None = None) -> Iterator[Element]:
    """Each element with one of these local `names`, as soon as it has been read whole."""
    tags = [f"{{*}}{name}" for name in names]
    found = etree.iterparse(
        stream, tag=tags, encoding=encoding, resolve_entities="internal", strip_cdata=False
    )
    return (element for _, element in found)


def parse(data: bytes, name: str) -> Element:
    with xml_faults(name):
        return etree.fromstring(data, etree.XMLParser(resolve_entities="internal"))


def serialise(root: Element) -> bytes:
    tree = root.getroottree()
    standalone = tree.docinfo.standalone or None
    return bytes(
        etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=standalone)
    )


def forget(element: Element) -> None:
    """Free an element that has been read, and those before it."""
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def local_name(element: Element) -> str:
    """The tag without its namespace. A comment or a processing instruction has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


@contextmanager
def xml_faults(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            fault = f"line {error.lineno}: elements are nested more than 256 deep, the limit"
            raise UserError(f"{name}, {fault}") from None
        raise UserError(f"{name} is not well-formed XML: {error.msg}") from None
