"""Tells which known format a file is in, so that it is read as that or refused by its name."""

import re
from pathlib import PurePath
from typing import NamedTuple


class FileFormat(NamedTuple):
    """`what` completes "the file is ...". `start` is a regular expression for its first bytes."""

    key: str
    what: str
    suffixes: str
    start: bytes = b""


HEAD_BYTES = 1 << 16

_PROLOG = rb"\s*+(?:(?:<\?[^>]*+>|<!--(?s:.*?)-->|<!(?i:doctype)(?:\[[^\]]*+\]|[^>])*+>)\s*+)*+"
_TIME = rb"\d+:\d\d:\d\d[,.]\d+"
_ZIP = rb"PK\x03\x04(?s:.*?)"

# A suffix that also names a language is left out, as in corpus.ts, corpus.arb and corpus.tar.
KNOWN = [
    FileFormat("html", "a web page (HTML)", ".html .htm .xhtml",
               rb"\s*<!(?i:doctype html)|" + _PROLOG + rb"<(?i:html|head|body)[\s>]"),
    FileFormat("md", "a Markdown document", ".md .markdown"),
    FileFormat("srt", "a subtitle file (SRT)", ".srt", rb"\s*+\d+\s+" + _TIME + rb" *-->"),
    FileFormat("vtt", "a subtitle file (WebVTT)", ".vtt", rb"WEBVTT(?:\s|\Z)"),
    FileFormat("po", "a gettext catalogue (PO)", ".po .pot",
               rb'(?:\s|#[^\n]*+)*+msg(?:id|ctxt) +"'),
    FileFormat("xliff", "an XLIFF file", ".xlf .xliff .sdlxliff .mqxliff .mxliff",
               _PROLOG + rb"<(?:\w+:)?xliff[\s>]"),
    FileFormat("tmx", "a translation memory (TMX)", ".tmx", _PROLOG + rb"<tmx[\s>]"),
    FileFormat("docx", "a Word document (DOCX)", ".docx", _ZIP + rb"word/(?:_rels/)?document"),
    FileFormat("workbook", "a workbook", ".xlsx .xlsm .xlsb .xls .ods",
               _ZIP + rb"(?:xl/(?:_rels/)?work(?:book|sheets)|opendocument\.spreadsheet)"),
    FileFormat("parquet", "a Parquet table", ".parquet", rb"PAR1[\0-\x1f]"),
    FileFormat("csv", "a CSV table", ".csv"),
    FileFormat("jsonl", "JSON Lines", ".jsonl .ndjson"),
    FileFormat("json", "JSON", ".json .xcstrings .ipynb"),
    FileFormat("pptx", "a PowerPoint presentation", ".pptx .ppt", _ZIP + rb"ppt/"),
    FileFormat("odf", "an OpenDocument file", ".odt .odp", _ZIP + rb"oasis\.opendocument"),
    FileFormat("epub", "an EPUB book", ".epub", _ZIP + rb"application/epub"),
    FileFormat("doc", "an Office file of before 2007, or one with a password", ".doc",
               rb"\xd0\xcf\x11\xe0"),
    FileFormat("pdf", "a PDF document", ".pdf", rb"%PDF-\d"),
    FileFormat("rtf", "an RTF document", ".rtf", rb"\{\\rtf"),
    FileFormat("ass", "a subtitle file (SubStation Alpha)", ".ass .ssa", rb"\[Script Info\]"),
    FileFormat("sub", "a subtitle file that is neither SRT nor WebVTT", ".sbv .sub .ttml .dfxp"),
    FileFormat("mo", "a compiled gettext catalogue (MO), which msgunfmt turns into PO", ".gmo",
               rb"\xde\x12\x04\x95|\x95\x04\x12\xde"),
    FileFormat("qt", "a Qt Linguist file (TS)", "", _PROLOG + rb"<TS[\s>]"),
    FileFormat("tbx", "a term base (TBX)", ".tbx", _PROLOG + rb"<(?:martif|tbx)[\s>]"),
    FileFormat("sgml", "a WMT test set (SGML)", ".sgm .sgml", rb"\s*<(?:src|ref|tst)set\s"),
    FileFormat("strings", "a program's resource file",
               ".properties .strings .stringsdict .resx .resw .ftl"),
    FileFormat("settings", "YAML, TOML or INI", ".yaml .yml .toml .ini"),
    FileFormat("tex", "a LaTeX document", ".tex .latex"),
    FileFormat("markup", "reStructuredText, AsciiDoc or MDX", ".rst .adoc .asciidoc .mdx"),
    FileFormat("arrow", "an Arrow table", ".arrow .feather", rb"ARROW1\0"),
    FileFormat("sqlite", "an SQLite database", ".sqlite .sdltm", rb"SQLite format 3\0"),
    FileFormat("picture", "a picture", ".png .jpg .jpeg .gif .svg .webp",
               rb"\x89PNG|\xff\xd8\xff|GIF8[79]a"),
    FileFormat("zip", "a zip archive", "", rb"PK\x03\x04|PK\x05\x06"),
    FileFormat("gzip", "a gzip archive", "", rb"\x1f\x8b"),
    FileFormat("archive", "an archive that is neither zip nor gzip", "",
               rb"BZh91AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]"),
    FileFormat("xml", "XML that is neither TMX nor XLIFF", ".xml", rb"\s*<\?xml\s"),
]  # fmt: skip


def format_by_name(name: str) -> FileFormat | None:
    suffix = PurePath(name).suffix.lower()
    return next((each for each in KNOWN if suffix in each.suffixes.split()), None)


def identify(name: str, head: bytes) -> FileFormat | None:
    """The format by the file's suffix or else by `head`, its first HEAD_BYTES. None for text."""
    named = format_by_name(name)
    if named and named.key == "workbook" and not head.startswith((b"PK", b"\xd0\xcf")):
        named = None  # Programs export tables as text under Excel's suffixes.
    if named and named.key != "xml":
        return named
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head.decode("utf-16", "replace").encode()
    head = head.removeprefix(b"\xef\xbb\xbf")
    return next((each for each in KNOWN if each.start and re.match(each.start, head)), named)
