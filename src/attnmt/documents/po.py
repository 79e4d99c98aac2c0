"""PO files. Empty translations are filled and marked fuzzy, and no other line changes."""

import re
from dataclasses import dataclass
from itertools import takewhile

from babel.messages.plurals import PLURALS, get_plural
from babel.messages.pofile import normalize

from attnmt.common.languages import base_language
from attnmt.documents.job import Job
from attnmt.documents.messages import (
    NUMBERING,
    syntax_of,
    take_off_access_key,
    with_access_key,
    with_options_and_directives,
)
from attnmt.documents.paragraph import Code, Paragraph, render
from attnmt.fileformats.known import HEAD_BYTES
from attnmt.fileformats.po import Entry, PoFile, declared_encoding, parse_po, plural_forms

_WIDTH = 79


@dataclass
class _Message:
    """A msgid or its plural, on its way to a msgstr. `sign` is a character to write twice."""

    paragraph: Paragraph
    access_key: str
    sign: str
    movable: list[Code]

    @classmethod
    def read(cls, text: str, entry: Entry) -> _Message:
        text, key = take_off_access_key(text)
        syntax = syntax_of(entry.flags)
        pieces = with_options_and_directives(text, syntax)
        ordered = [piece for piece in pieces if isinstance(piece, Code) and piece.ordered]
        can_number = all(x.value[0] == "%" and "*" not in x.value for x in ordered)
        movable = ordered if can_number and entry.flags & NUMBERING else []
        for code in movable:
            code.ordered = False
        # A source that leaves the sign bare has a use for it that is not known here.
        is_bare = syntax.sign in syntax.directive.sub("", text).replace(2 * syntax.sign, "")
        sign = "" if is_bare else syntax.sign
        return cls(Paragraph(pieces, f"line {entry.line}"), key, sign, movable)

    def translation(self) -> str:
        """As `msgfmt --check` wants it: with the source's directives and outer line breaks."""
        source, pieces = render(self.paragraph.pieces), self.paragraph.translation
        if [piece for piece in pieces if piece in self.movable] != self.movable:
            numbered = {x: f"%{n}${x.value[1:]}" for n, x in enumerate(self.movable, 1)}
            pieces = [Code("word", numbered[x]) if x in numbered else x for x in pieces]
        pieces = with_access_key(pieces, self.access_key)
        text = render(pieces, lambda x: x.replace(self.sign, 2 * self.sign))
        before, after = source[: -len(source.lstrip()) or None], source[len(source.rstrip()) :]
        return before + text.strip() + after if source.strip() else source


def translate_po(job: Job) -> bytes:
    declared = declared_encoding(job.data[:HEAD_BYTES], job.encoding)
    text = job.text(None if declared == job.encoding else declared)
    lines = text.content.split("\n")
    po = parse_po(lines, job.name)
    job.check_languages(po.language("X-Source-Language"), po.language(), "its header")

    entries = [entry for entry in po.entries if not entry.is_obsolete]
    fields, forms = _header_fields(job, po, any(len(entry.sources) > 1 for entry in entries))
    empty = {
        entry: [_Message.read(source, entry) for source in entry.sources]
        for entry in entries
        if not all(entry.targets[: len(forms)])
    }
    if not empty:
        return job.data
    job.translate(message.paragraph for messages in empty.values() for message in messages)
    for entry, messages in empty.items():
        _replace_targets(lines, entry, _targets(entry, messages, forms))
        _mark_fuzzy(lines, entry)
    _update_header(lines, po, fields)
    # msgfmt refuses a byte-order mark.
    return text._replace(has_bom=False).encode("\n".join(x for x in lines if x != _REMOVED))


# Lines keep their numbers while entries change. No line of a text file is this.
_REMOVED = "\0"


def _header_fields(
    job: Job, po: PoFile, has_plurals: bool
) -> tuple[dict[str, str], list[set[int]]]:
    """The fields that a template lacks, or that have become untrue, and the plural forms."""
    fields = {}
    if not po.language():
        fields["Language"] = job.target.replace("-", "_")
    if not re.search(r"(?i)charset=utf-?8", po.field("Content-Type")):
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    forms = plural_forms(po.field("Plural-Forms"))
    if not forms and (has_plurals or po.field("Plural-Forms")):
        codes = [job.target.replace("-", "_"), base_language(job.target), "en"]
        fields["Plural-Forms"] = str(get_plural(next(code for code in codes if code in PLURALS)))
        forms = plural_forms(fields["Plural-Forms"])
    return fields, forms or [{1}]


def _targets(entry: Entry, messages: list[_Message], forms: list[set[int]]) -> list[str]:
    """Each form that is empty gets the singular if it is the one for 1, and else the plural."""
    singular, plural = messages[0].translation(), messages[-1].translation()
    if len(messages) == 1:
        return [singular]
    # In Russian 21 takes the form of 1, so "One file" would not do for it.
    counts = [sum(isinstance(x, Code) for x in each.paragraph.pieces) for each in messages]
    return [
        own or (singular if 1 in form and 2 not in form and has_count else plural)
        for own, form in zip(entry.targets, forms, strict=False)
        for has_count in [counts[0] == counts[1] or max(form, default=0) == 1]
    ]


def _replace_targets(lines: list[str], entry: Entry, targets: list[str]) -> None:
    start = entry.line
    while not lines[start].lstrip().startswith("msgstr"):
        start += 1
    end = start
    for at in range(start, len(lines)):
        if lines[at].lstrip().startswith(("msgstr", '"')):
            end = at + 1
        elif lines[at].strip():
            break
    keywords = [f"msgstr[{n}]" if len(entry.sources) > 1 else "msgstr" for n in range(len(targets))]
    width = 0 if "no-wrap" in entry.flags else _WIDTH
    rows = (f"{key} {_string(text, width)}" for key, text in zip(keywords, targets, strict=True))
    lines[start:end] = ["\n".join(rows), *[_REMOVED] * (end - start - 1)]


def _string(text: str, width: int = _WIDTH) -> str:
    quoted = normalize(text, width=width)
    return re.sub(r"[\x01-\x09\x0b-\x1f]", lambda found: f"\\{ord(found[0]):03o}", quoted)


def _mark_fuzzy(lines: list[str], entry: Entry) -> None:
    """Add to the entry's flags. They go after its comments, and before any former msgid."""
    if "fuzzy" in entry.flags:
        return
    start = entry.line - 1
    above = start - 1
    while above >= 0 and lines[above].lstrip().startswith('"'):
        above -= 1
    start = above if above >= 0 and lines[above].lstrip().startswith("msgctxt") else start
    comments = takewhile(lambda at: lines[at].lstrip().startswith("#"), range(start - 1, -1, -1))
    for at in comments:
        line = lines[at].strip()
        if line.startswith("#,"):
            lines[at] = f"#, fuzzy{line[1:].rstrip(',')}"
            return
        start = at if line.startswith("#|") else start
    lines[start] = f"#, fuzzy\n{lines[start]}"


def _update_header(lines: list[str], po: PoFile, fields: dict[str, str]) -> None:
    if not fields:
        return
    header = po.header.targets[0] if po.header else ""
    rows = {row.partition(":")[0].strip().lower(): row for row in header.split("\n") if row}
    rows |= {name.lower(): f"{name}: {value}" for name, value in fields.items()}
    header = "".join(f"{row}\n" for row in rows.values())
    if po.header and lines[po.header.line - 1].lstrip().startswith("msgid"):
        _replace_targets(lines, po.header, [header])
    else:
        lines[0] = f'msgid ""\nmsgstr {_string(header)}\n\n{lines[0]}'
