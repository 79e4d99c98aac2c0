"""Zip and gzip archives: their faults as clear errors, and their limits."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from attnmt.errors import UserError


@contextmanager
def archive_faults(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{name} is a damaged or cut-off archive: {error}") from None
    except NotImplementedError as error:
        raise UserError(f"{name} cannot be unpacked: {error}") from None


def checked_members(name: str, archive: zipfile.ZipFile, most: int) -> list[zipfile.ZipInfo]:
    """The archive's files. `zipfile` reads no more of each than its stated `file_size`."""
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > most:
        raise UserError(f"{name} holds more than {most:,} files, the limit")
    if any(member.flag_bits & 1 for member in members):
        raise UserError(f"{name} is protected by a password: unpack it first")
    return members
