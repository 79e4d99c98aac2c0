"""TMX, the format in which translation memories are exchanged."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from attnmt.corpus.files import MAX_LINE, File
from attnmt.corpus.tally import Row, Skip
from attnmt.errors import UserError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the formatting codes of the original document, not words.
_CODES = [f"{{*}}{tag}" for tag in ("bpt", "ept", "it", "ph", "ut")]
# The type or the content of a code that stands for a line break or a tab.
_BREAK = re.compile(r"^(x-)?([lpc]b|br|tab)$|<(\w+:)?(br|line-break|tab)\b|\\[nt]|[\n\t]", re.I)
# The control characters that XML forbids, as they are or by number.
_FORBIDDEN = re.compile(
    r"[\0-\x08\v\f\x0e-\x1f]|&#(0{0,6}([0-8]|1[124-9]|2\d|3[01])|x0{0,6}([0-8bcef]|1[\da-f]));",
    re.I,
)
# Two of the noncharacters, which Unicode sets aside for a program's own use.
_CONTROL, _SPACE = "\ufdd0", "\ufdd1"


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
                _Parsable(stream, file.head()),
                tag="{*}tu",
                encoding=encoding,
                resolve_entities="internal",
            ):
                yield unit.sourceline, _sentences(file, unit)
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        except UnicodeError:
            raise UserError(f"{file.name} is cut off within a character") from None
        except LookupError:
            raise UserError(f"{file.name}: XML cannot be read as {encoding}") from None
        except etree.XMLSyntaxError as error:
            if "ncoding" in error.msg or "UTF-8" in error.msg:
                raise file.not_text(error.lineno) from None
            raise UserError(f"{file.name} is not well-formed XML: {error.msg}") from None


class _Parsable:
    """A stream of XML in which each forbidden control character is replaced by _CONTROL.

    Exports do hold these, and the parser would give up the whole file at the first.
    """

    def __init__(self, stream: Any, head: bytes) -> None:
        # Latin-1 keeps the bytes of any encoding that extends ASCII as they are.
        detected = json.detect_encoding(head)
        encoding = "latin-1" if detected.startswith("utf-8") else detected
        self._text = codecs.getreader(encoding)(stream, "surrogatepass")
        self._encode = codecs.getincrementalencoder(encoding)("surrogatepass").encode

    def read(self, size: int) -> bytes:
        text = self._text.read(size, size)
        while re.search(r"&#?\w{0,9}\Z", text[-11:]) and (more := self._text.read(1, 1)):
            text += more
        return self._encode(_FORBIDDEN.sub(f"&#{ord(_CONTROL)};", text))


def _sentences(file: File, unit: Any) -> dict[str, str] | Skip:
    for code in unit.iter(*_CODES):
        if _BREAK.search(code.get("type", "")) or _BREAK.search(code.text or ""):
            code.tail = _SPACE + (code.tail or "")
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
            if _SPACE in text:
                text = " ".join(filter(None, map(str.strip, text.split(_SPACE))))
            # In a CDATA section, the reference stays as it was written.
            text = text.replace(f"&#{ord(_CONTROL)};", _CONTROL)
            sentences.setdefault(code.strip(), text)
    if any(_CONTROL in text for text in sentences.values()):
        shown = [text.replace(_CONTROL, "\ufffd") for text in sentences.values()]
        return Skip("control character", shown)
    return sentences
