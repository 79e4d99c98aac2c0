"""gettext's PO files, by Babel's parser: the header, the messages, and the rules for plurals."""

import codecs
import gettext
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser

from attnmt.common.languages import CODE
from attnmt.errors import UserError

MAX_PLURAL_FORMS = 10

_LINE = re.compile(
    r'\s*+(?:#.*|(?:msg(?:ctxt|id_plural|id|str(?:\[\d\])?)\s++)?"(?:[^"\\]|\\.)*+"\s*+)?', re.S
)
_NUMERIC_ESCAPE = re.compile(r"\\(?:\\|([0-3]?[0-7]{1,2})|x([0-9a-fA-F]{2}))")


@dataclass(frozen=True)
class Entry:
    """A message. `line` is that of its msgid, and `sources` has its msgid and any plural."""

    line: int
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    flags: frozenset[str]
    is_obsolete: bool = False


@dataclass(frozen=True)
class PoFile:
    header: Entry | None
    entries: list[Entry]

    def field(self, name: str) -> str:
        text = self.header.targets[0] if self.header else ""
        found = re.search(rf"(?im)^{name}:(.*)", text)
        return found[1].strip() if found else ""

    def language(self, field: str = "Language") -> str | None:
        code = re.split("[@.]", self.field(field))[0].replace("_", "-")
        return code if CODE.fullmatch(code) else None


class _Collector(Catalog):
    """Keeps messages as the file has them. A Catalog would merge them, and rewrite the header."""

    num_plurals = MAX_PLURAL_FORMS

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Message] = []
        self.parser = PoFileParser(self, abort_invalid=True)

    def __setitem__(self, key: Any, message: Message) -> None:
        # A Message guesses its own format flags, and would take "50% de" for Python's "% d".
        message.flags = set(self.parser.flags)
        self.found.append(message)


def declared_encoding(head: bytes, default: str) -> str:
    """The charset in the header. A template has none."""
    found = re.search(rb'(?i)(?:"|\\n)Content-Type:[^\n]*?charset=([\w.:-]+)', head)
    try:
        return codecs.lookup(found[1].decode()).name if found else default
    except LookupError:
        return default


def parse_po(lines: Iterable[str], name: str) -> PoFile:
    catalog = _Collector()
    try:
        catalog.parser.parse(_checked(lines, name))
    except PoFileError as error:
        fault = str(error).rpartition(" on ")[0][:200]
        raise UserError(f"{name}, line {error.lineno + 1}: not valid PO: {fault}") from None
    header, entries = None, []
    for messages, is_obsolete in ((catalog.found, False), (catalog.obsolete.values(), True)):
        for message in messages:
            sources, targets = _as_tuple(message.id), _as_tuple(message.string)
            flags = frozenset(message.flags)
            entry = Entry(message.lineno or 1, sources, targets, flags, is_obsolete)
            if sources[0]:
                entries.append(entry)
            elif not is_obsolete and message.context is None:
                header = header or entry
    return PoFile(header, sorted(entries, key=lambda entry: entry.line))


def _checked(lines: Iterable[str], name: str) -> Iterator[str]:
    """The lines in the form that Babel expects. It would take a cut-off string for a whole one."""
    has_id = False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        has_id = line.startswith("msgid") or (has_id and not line.startswith("#"))
        if not _LINE.fullmatch(line) or (line.startswith("msgstr") and not has_id):
            raise UserError(f"{name}, line {number}: not valid PO: {line[:60]!r}")
        if line.startswith("msg"):
            line = " ".join(line.split(None, 1))
        yield _NUMERIC_ESCAPE.sub(_control_character, line) if "\\" in line else line


def _control_character(escape: re.Match[str]) -> str:
    code = int(escape[1], 8) if escape[1] else int(escape[2] or "ff", 16)
    return chr(code) if code < 32 else escape[0]


def _as_tuple(value: str | Sequence[str] | None) -> tuple[str, ...]:
    return (value or "",) if isinstance(value, str | None) else tuple(value)


def plural_forms(rule: str) -> list[set[int]] | None:
    """For each form of a Plural-Forms header, the counts below 200 that take it."""
    found = re.search(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", rule)
    if not found:
        return None
    try:
        forms = list(map(gettext.c2py(found[2].strip()), range(200)))
    except ValueError, ZeroDivisionError:
        return None
    return [{n for n, form in enumerate(forms) if form == at} for at in range(int(found[1]))]
