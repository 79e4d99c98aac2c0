"""TMX, the format in which translation memories are exchanged."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from attnmt.corpus.files import File
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.formats.inline import plain_text
from attnmt.corpus.tally import Row, Skip
from attnmt.errors import UserError
from attnmt.fileformats.xml import LANG, elements, forget, xml_faults

# These hold the formatting codes of the original document, not words.
_CODES = ("bpt", "ept", "it", "ph", "ut")
# The control characters that XML forbids, as they are or by number.
_FORBIDDEN = re.compile(
    r"[\0-\x08\v\f\x0e-\x1f]|&#(0{0,6}([0-8]|1[124-9]|2\d|3[01])|x0{0,6}([0-8bcef]|1[\da-f]));",
    re.I,
)
# One of the noncharacters, which Unicode sets aside for a program's own use.
_CONTROL = "\ufdd0"


def read_tmx(file: File, _: Hints) -> Iterator[Row]:
    """Yield each translation unit. The encoding setting is only for a file that declares none."""
    head = file.head().replace(b"\0", b"")
    if b"<tmx" not in head:
        raise UserError(f"{file.name} is not TMX: it has no <tmx> element")
    encoding = None if file.encoding == "utf-8" or b"encoding" in head[:100] else file.encoding
    with file.open() as stream, xml_faults(file.name):
        try:
            for unit in elements(_Parsable(stream, file.head()), ["tu"], encoding):
                yield unit.sourceline, _sentences(file, unit)
                forget(unit)
        except UnicodeError:
            raise UserError(f"{file.name} is cut off within a character") from None
        except LookupError:
            raise UserError(f"{file.name}: XML cannot be read as {encoding}") from None
        except etree.XMLSyntaxError as error:
            if "ncoding" in error.msg or "UTF-8" in error.msg:
                raise file.not_text(error.lineno) from None
            raise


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
    sentences: dict[str, str] = {}
    for variant in unit.iterfind("{*}tuv"):
        code = variant.get(LANG) or variant.get("lang")
        segment = variant.find("{*}seg")
        if code and segment is not None:
            text = plain_text(file, segment, _CODES)
            # In a CDATA section, the reference stays as it was written.
            text = text.replace(f"&#{ord(_CONTROL)};", _CONTROL)
            sentences.setdefault(code.strip(), text)
    if any(_CONTROL in text for text in sentences.values()):
        shown = [text.replace(_CONTROL, "\ufffd") for text in sentences.values()]
        return Skip("control character", shown)
    return sentences
