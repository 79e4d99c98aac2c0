"""The formats of a corpus file.

To add one, write a reader in this folder, and list it in READERS under its suffix.
A file in no known format is read as a table or, with a file of another language beside it, as one
of two parallel files.
"""

from collections.abc import Callable, Iterator

from attnmt.corpus.files import File
from attnmt.corpus.formats.cleaned import HEADER, read_cleaned
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.formats.jsonl import read_jsonl
from attnmt.corpus.formats.parquet import read_parquet
from attnmt.corpus.formats.po import read_po
from attnmt.corpus.formats.tmx import read_tmx
from attnmt.corpus.formats.workbook import read_workbook
from attnmt.corpus.formats.xliff import read_xliff
from attnmt.corpus.tally import Row
from attnmt.errors import UserError
from attnmt.fileformats.known import KNOWN, identify

# A reader yields (line number, {language code: sentence}) for each row, or (line number,
# Skip(reason, texts)) for one to skip. It raises UserError if the file is malformed.
type Reader = Callable[[File, Hints], Iterator[Row]]

# By a suffix, such as ".tmx", or by a key of fileformats/known.py, which also knows a format by its
# first bytes.
READERS: dict[str, Reader] = {
    "jsonl": read_jsonl,
    "parquet": read_parquet,
    "po": read_po,
    "tmx": read_tmx,
    "workbook": read_workbook,
    "xliff": read_xliff,
}

# A file with one of these holds pairs by itself.
PAIR_SUFFIXES = {".tsv", ".tab", ".csv"}.union(
    (key for key in READERS if key.startswith(".")),
    *(each.suffixes.split() for each in KNOWN if each.key in READERS),
) - {".pot"}
# By these, the corpus is picked out among an archive's files.
SUFFIXES = PAIR_SUFFIXES | {".txt", ".json"}


def find_reader(file: File) -> Reader | None:
    """The reader for the file's suffix or, failing that, for its first bytes."""
    suffix = file.inner_name.suffix.lower()
    if reader := READERS.get(suffix) or READERS.get(file.format.key if file.format else ""):
        return reader
    start = file.head().removeprefix(b"\xef\xbb\xbf").lstrip()
    if suffix == ".json" or (start.startswith(b'{"') and not file.format):
        return read_jsonl
    return read_cleaned if start.startswith(HEADER) else None


def refuse_other_format(file: File) -> None:
    """Refuse by its name a known format that holds no pairs, or that there is no reader for."""
    # Servers answer with a page when they refuse a client, and browsers save it under any name.
    found = identify("", file.head())
    if not (found and found.key == "html"):
        found = None if find_reader(file) else file.format
    if not found or found.key == "csv":
        return
    remedies = {
        "html": "If it was downloaded, give the address of the file itself",
        "archive": "Of archives, only zip and gzip are read: unpack it",
        "zip": "Unpack it first",
    }
    remedy = "Give pairs as a table, parallel text files, JSON Lines, Parquet, PO, TMX or XLIFF"
    remedy += ", and monolingual text as plain lines"
    raise UserError(f"{file.name} is {found.what}, not a corpus. {remedies.get(found.key, remedy)}")
