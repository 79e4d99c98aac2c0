"""The words of a segment of TMX or XLIFF, without the formatting codes of its document."""

import re
from collections.abc import Sequence

from lxml import etree

from attnmt.corpus.files import MAX_LINE, File
from attnmt.errors import UserError
from attnmt.fileformats.xml import Element, local_name

# The type or the content of a code that stands for a line break or a tab.
_BREAK = re.compile(
    r"^(x-|xlf:)?([lpc]b|br|tab)$|<(\w+:)?(br|line-break|tab)\b|\\[nt]|[\n\t]", re.IGNORECASE
)
# Noncharacters, which Unicode sets aside for a program's own use.
_SPACE, _UNKNOWN = "\ufdd1", "\ufdd2"
_BETWEEN_WORDS = re.compile(rf"(?<=\w){_UNKNOWN}+(?=\w)")


def plain_text(file: File, segment: Element, codes: Sequence[str]) -> str:
    """Remove the elements named `codes`. A break leaves a space, and a variable its given text.

    A lone code that says nothing of itself may be either, so it keeps two words apart.
    """
    if len(segment):
        tags = [f"{{*}}{name}" for name in codes]
        for code in segment.iter(*tags):
            shown = code.get("equiv-text") or code.get("equiv") or code.get("disp") or ""
            clues = [code.get(name, "") for name in ("type", "ctype", "subType")]
            if any(map(_BREAK.search, [*clues, code.text or "", shown])):
                code.tail = _SPACE + (code.tail or "")
            elif shown and not shown.startswith("<"):
                code.tail = shown + (code.tail or "")
            elif local_name(code) in ("ph", "x") and not any([*clues, code.text, shown]):
                code.tail = _UNKNOWN + (code.tail or "")
        etree.strip_elements(segment, *tags, with_tail=False)
    text = "".join(segment.itertext())
    if _UNKNOWN in text:
        text = _BETWEEN_WORDS.sub(" ", text).replace(_UNKNOWN, "")
    if len(text) > MAX_LINE:
        raise UserError(
            f"{file.name}, line {segment.sourceline}: "
            f"a segment longer than the limit of {MAX_LINE:,} characters"
        )
    return " ".join(filter(None, map(str.strip, text.split(_SPACE)))) if _SPACE in text else text
