"""The formats of a corpus file.

To add one, write a reader in this folder and list it in FORMATS. A file in none of them is read
as a table or, with a file of another language beside it, as one of two parallel files.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from attnmt.corpus.files import File
from attnmt.corpus.formats.cleaned import HEADER, read_cleaned
from attnmt.corpus.formats.jsonl import read_jsonl
from attnmt.corpus.formats.tmx import read_tmx
from attnmt.corpus.tally import Row

type Reader = Callable[[File], Iterator[Row]]


class Format(NamedTuple):
    """A file is in a format if it has one of its `suffixes`, or starts with one of its `starts`.

    `read` yields (line number, {language code: sentence}) for each row, or (line number,
    Skip(reason, texts)) for one to skip. It raises UserError if the file is malformed.
    """

    read: Reader
    suffixes: tuple[str, ...] = ()
    starts: tuple[bytes, ...] = ()


FORMATS = [
    Format(read_tmx, (".tmx",), (b"<?xml", b"<tmx")),
    Format(read_jsonl, (".jsonl", ".ndjson", ".json"), (b'{"',)),
    Format(read_cleaned, starts=(HEADER,)),
]

# By these, the corpus is picked out among an archive's files.
SUFFIXES = {".txt", ".tsv", ".tab", ".csv"}.union(*(each.suffixes for each in FORMATS))


def find_reader(file: File) -> Reader | None:
    """The reader for the file's suffix or, failing that, for its first bytes."""
    suffix = file.inner_name.suffix.lower()
    start = file.head().removeprefix(b"\xef\xbb\xbf").lstrip()
    readers = [each.read for each in FORMATS if suffix in each.suffixes]
    readers += [each.read for each in FORMATS if start.startswith(each.starts)]
    return next(iter(readers), None)
