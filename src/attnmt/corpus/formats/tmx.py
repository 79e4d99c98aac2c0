"""TMX, the format in which translation memories are exchanged."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from attnmt.corpus.files import MAX_LINE, File
from attnmt.corpus.tally import Row
from attnmt.errors import UserError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the formatting codes of the original document, not words.
_CODES = [f"{{*}}{tag}" for tag in ("bpt", "ept", "it", "ph", "ut")]


def read_tmx(file: File) -> Iterator[Row]:
    """Yield each translation unit. The encoding setting is only for a file that declares none."""
    head = file.head().replace(b"\0", b"")
    if b"<tmx" not in head:
        raise UserError(f"{file.name} is not TMX: it has no <tmx> element")
    encoding = None if file.encoding == "utf-8" or b"encoding" in head[:100] else file.encoding
    with file.open() as stream:
        try:
            # No DTD and no external entity is ever loaded.
            for _, unit in etree.iterparse(
                stream, tag="{*}tu", encoding=encoding, resolve_entities="internal"
            ):
                yield unit.sourceline, _sentences(file, unit)
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        except LookupError:
            raise UserError(f"{file.name}: XML cannot be read as {encoding}") from None
        except etree.XMLSyntaxError as error:
            if "ncoding" in error.msg or "UTF-8" in error.msg:
                raise file.not_text(error.lineno) from None
            raise UserError(f"{file.name} is not well-formed XML: {error.msg}") from None


def _sentences(file: File, unit: Any) -> dict[str, str]:
    etree.strip_elements(unit, *_CODES, with_tail=False)
    sentences: dict[str, str] = {}
    for variant in unit.iterfind("{*}tuv"):
        code = variant.get(_XML_LANG) or variant.get("lang")
        segment = variant.find("{*}seg")
        if code and segment is not None:
            text = "".join(segment.itertext())
            if len(text) > MAX_LINE:
                raise UserError(
                    f"{file.name}, line {segment.sourceline}: "
                    f"a segment longer than the limit of {MAX_LINE:,} characters"
                )
            sentences.setdefault(code.strip(), text)
    return sentences
