"""Translates a file into a file of the same format.

Each format's module cuts the file into paragraphs, has them translated all at once, and writes
them back. It is imported, with its library, only when a file needs it.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from attnmt.common.pairs import Direction
from attnmt.documents.job import Job, TranslateBatch
from attnmt.errors import UserError
from attnmt.fileformats.known import HEAD_BYTES, KNOWN, format_by_name, identify

MAX_BYTES = 100_000_000


class DocumentFormat(NamedTuple):
    """`function` is a module of this package and its function, from a Job to the new file."""

    function: str
    media_type: str


# By the keys of fileformats/known.py.
FORMATS = {
    "docx": DocumentFormat(
        "docx.translate_docx",
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ),
    "html": DocumentFormat("html.translate_html", "text/html"),
    "md": DocumentFormat("markdown.translate_markdown", "text/markdown"),
    "po": DocumentFormat("po.translate_po", "text/x-gettext-translation"),
    "srt": DocumentFormat("subtitles.translate_srt", "application/x-subrip"),
    "txt": DocumentFormat("plain.translate_lines", "text/plain"),
    "vtt": DocumentFormat("subtitles.translate_vtt", "text/vtt"),
    "xliff": DocumentFormat("xliff.translate_xliff", "application/xliff+xml"),
}
SUFFIXES = tuple(
    sorted([".txt", *(x for each in KNOWN if each.key in FORMATS for x in each.suffixes.split())])
)


def find_format(name: str, head: bytes) -> str:
    """The key in FORMATS for a file that starts with `head`. Any other known one is refused."""
    if not (found := identify(name, head)):
        return "txt"
    if found.key not in FORMATS:
        raise UserError(
            f"{name} is {found.what}, which attnmt cannot translate. "
            "It translates text, HTML, Markdown, SRT, WebVTT, PO, XLIFF and DOCX"
        )
    return found.key


def media_type(name: str) -> str:
    found = format_by_name(name)
    return FORMATS.get(found.key if found else "txt", FORMATS["txt"]).media_type


def translate_document(
    data: bytes,
    name: str,
    translate: TranslateBatch,
    directions: Sequence[Direction],
    encoding: str = "utf-8",
    format: str | None = None,
) -> bytes:
    """The file called `name`, translated. Unless `format` is given, its suffix or start tells it.

    `translate(texts, format)` is as `Translator.translate`. `directions` are those of the model
    that lead to the target language. `encoding` is for a text file that declares none.
    """
    if len(data) > MAX_BYTES:
        raise UserError(f"{name} is larger than {MAX_BYTES // 10**6} MB, the limit for a document")
    if format is None:
        format = find_format(name, data[:HEAD_BYTES])
        if format == "txt" and PurePath(name).suffix.lower() != ".txt":
            raise UserError(f"{name} has none of the suffixes {', '.join(SUFFIXES)}")
    if format not in FORMATS:
        raise UserError(f"the format must be one of {', '.join(FORMATS)}, not {format}")
    module, function = FORMATS[format].function.split(".")
    job = Job(data, name, translate, directions, encoding)
    return bytes(getattr(import_module(f"{__name__}.{module}"), function)(job))
