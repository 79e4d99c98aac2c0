"""From a plain, gzipped or zipped file to its lines, within stated limits."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from attnmt.errors import UserError

MAX_BYTES = 1 << 30
MAX_LINE = 100_000
MAX_ROWS = 3_500_000
MAX_MEMBERS = 1000

_BLOCK = 1 << 16
_NOT_CORPUS = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store|_about|readme|licen[cs]e|citation)", re.I)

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

    @contextmanager
    def open(self) -> Iterator[Any]:
        with _archive_faults(self.name), ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb"))
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(self.member))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.open(stream))
            yield stream

    def head(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(_BLOCK))

    def check(self) -> None:
        """Refuse a file that is damaged or too large, before any slow parsing."""
        size = rows = 0
        with self.open() as stream:
            while block := stream.read(_BLOCK):
                size += len(block)
                # TMX takes many lines for a row.
                rows += block.replace(b"\0", b"").count(b"</tu>") or block.count(b"\n")
                check_size(self.name, size)
                if rows > MAX_ROWS:
                    raise UserError(f"{self.name} has more than {MAX_ROWS:,} rows, the limit")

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

    with _archive_faults(name), zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if len(entries) > MAX_MEMBERS:
        raise UserError(f"{name} holds more than {MAX_MEMBERS:,} files, the limit")
    if any(entry.filename in ("[Content_Types].xml", "mimetype") for entry in entries):
        raise UserError(f"{name} is a workbook or document: save it as CSV UTF-8")
    if any(entry.flag_bits & 1 for entry in entries):
        raise UserError(f"{name} is protected by a password: unpack it first")
    entries = [entry for entry in entries if not _NOT_CORPUS.search(entry.filename)]
    if member:
        patterns = (member, f"*/{member}")
        entries = [e for e in entries if any(fnmatch(e.filename, form) for form in patterns)]
    if not entries:
        raise UserError(f"{name} holds no {member or 'corpus file'}")
    check_size(name, sum(entry.file_size for entry in entries))
    return [File(f"{name}/{e.filename}", path, encoding, e.filename) for e in entries]


def refuse_web_page(name: str, head: bytes) -> None:
    """Servers answer with a page when they refuse a client, and browsers save such pages."""
    prolog = rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)?"
    if re.match(prolog + rb"<(!doctype html|html|head|body)[\s>]", head, re.IGNORECASE):
        raise UserError(f"{name} is a web page, not a corpus: give the address of the file itself")


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{name} holds or unpacks to more than {MAX_BYTES / 2**30:g} GiB, the limit"
        )


@contextmanager
def _archive_faults(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{name} is a damaged or cut-off archive: {error}") from None
    except NotImplementedError as error:
        raise UserError(f"{name} cannot be unpacked: {error}") from None
