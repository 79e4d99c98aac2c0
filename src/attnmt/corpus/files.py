"""From a folder, or a plain, gzipped or zipped file, to its lines, within stated limits."""

import codecs
import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from attnmt.errors import UserError
from attnmt.fileformats.archives import archive_faults, checked_members
from attnmt.fileformats.known import HEAD_BYTES, FileFormat, identify

MAX_BYTES = 10 << 30
MAX_LINE = 100_000
MAX_ROWS = 25_000_000
MAX_MEMBERS = 10_000
MAX_WHOLE_BYTES = 1 << 29  # of a format that is read whole

_BLOCK = 1 << 16
# What there is one of for each row, where that is not a line. Binary formats count their own.
_ROW_ENDS = {
    "tmx": b"</tu>",
    "xliff": b"</source>",
    "po": b"msgid ",
    "workbook": b"",
    "parquet": b"",
}
# license.po is a translation like any other.
_NOT_CORPUS = re.compile(
    r"(^|/)(__MACOSX/|\._|\.DS_Store|(_about|readme|licen[cs]e|citation)(?!.*\.(po|xlf|xliff)$))",
    re.IGNORECASE,
)

# Decoding works on blocks, so an exception would not tell the line. This marks the spot instead,
# with a lone surrogate: no valid text holds one.
_UNDECODABLE = "\udfff"
codecs.register_error("attnmt.mark", lambda error: (_UNDECODABLE, getattr(error, "end", 0)))


@dataclass(frozen=True)
class File:
    """A file on disk, or one `member` of a zip archive. `name` is what the user calls it."""

    name: str
    path: Path
    encoding: str = "utf-8"
    member: str | None = None

    @property
    def inner_name(self) -> PurePosixPath:
        """The name that tells the format: train.tsv for data/train.tsv.gz."""
        return PurePosixPath(PurePosixPath(self.member or self.path).name.removesuffix(".gz"))

    @cached_property
    def format(self) -> FileFormat | None:
        return identify(self.inner_name.name, self.head())

    @contextmanager
    def open(self) -> Iterator[Any]:
        with archive_faults(self.name), ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb"))
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(self.member))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.open(stream))
            yield stream

    def head(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(HEAD_BYTES))

    def check(self) -> None:
        """Refuse a file that is damaged or too large, before any slow parsing."""
        size = rows = 0
        row_end = _ROW_ENDS.get(self.format.key if self.format else "", b"\n")
        with self.open() as stream:
            while block := stream.read(_BLOCK):
                size += len(block)
                check_size(self.name, size)
                if row_end:
                    rows += (block if row_end == b"\n" else block.replace(b"\0", b"")).count(
                        row_end
                    )
                    check_rows(self.name, rows)

    def check_fits_in_memory(self) -> None:
        size = 0
        with self.open() as stream:
            while block := stream.read(_BLOCK):
                check_fits_in_memory(self.name, size := size + len(block))

    def lines(self) -> Iterator[str]:
        """Each line with its ending. A stray CR or U+2028 ends none, so files stay aligned."""
        head = self.head()
        ending = "\r" if b"\r" in head and b"\n" not in head else "\n"
        with self.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, "attnmt.mark", newline=ending)
            number = 0
            try:
                while line := text.readline(MAX_LINE + 2):
                    number += 1
                    if _UNDECODABLE in line or "\0" in line:
                        raise self.not_text(number)
                    if len(line) > MAX_LINE and len(line.rstrip("\r\n")) > MAX_LINE:
                        raise UserError(
                            f"{self.name}, line {number}: "
                            f"longer than the limit of {MAX_LINE:,} characters"
                        )
                    yield line.removeprefix("\ufeff")
            except UnicodeError:  # utf-16 without a byte-order mark
                raise self.not_text(number + 1) from None

    def not_text(self, line: int) -> UserError:
        return UserError(
            f"{self.name}, line {line}: not {self.encoding} text. Save it as UTF-8, or name its "
            "encoding, such as cp1252 or utf-16, in corpus.encoding (--encoding for a command)"
        )


def unpack(name: str, path: Path, encoding: str = "utf-8", member: str | None = None) -> list[File]:
    """The file itself or, of a zip archive, the members that may be a corpus."""
    if not path.is_file():
        fault = "is not a regular file" if path.exists() else "does not exist"
        raise UserError(f"{name} {fault}")
    with path.open("rb") as stream:
        start = stream.read(4)
    if start not in (b"PK\x03\x04", b"PK\x05\x06"):
        return [File(name, path, encoding)]

    with archive_faults(name), zipfile.ZipFile(path) as archive:
        entries = checked_members(name, archive, MAX_MEMBERS)
    # A workbook, a document and a book are zip archives too.
    if any(entry.filename in ("[Content_Types].xml", "mimetype") for entry in entries):
        return [File(name, path, encoding)]
    entries = [entry for entry in entries if may_be_corpus(entry.filename, member)]
    if not entries:
        raise UserError(f"{name} holds no {member or 'corpus file'}")
    check_size(name, sum(entry.file_size for entry in entries))
    return [File(f"{name}/{e.filename}", path, encoding, e.filename) for e in entries]


def may_be_corpus(name: str, member: str | None) -> bool:
    """Whether a path in an archive or a folder is no read-me or the like, and is the `member`."""
    is_chosen = not member or fnmatch(name, member) or fnmatch(name, f"*/{member}")
    return is_chosen and not _NOT_CORPUS.search(name)


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{name} holds or unpacks to more than {MAX_BYTES / 2**30:g} GiB, the limit"
        )


def check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{name} has more than {MAX_ROWS:,} rows, the limit")


def check_fits_in_memory(name: str, size: int) -> None:
    if size > MAX_WHOLE_BYTES:
        raise UserError(
            f"{name} holds or unpacks to more than {MAX_WHOLE_BYTES >> 20} MiB, the limit for its "
            "format: split it, or save it as TSV"
        )
