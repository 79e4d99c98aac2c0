"""Lines in and out, in batches: large ones from a file or a pipe, single ones from a keyboard."""

import codecs
import os
import select
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import BinaryIO

from attnmt.errors import UserError

_BATCH_BYTES = 1 << 19
_PIPE_BYTES = 1 << 12


def line_batches(path: str | None, encoding: str, longest: int) -> Iterator[list[str]]:
    """Whatever whole lines are waiting in the file, or in standard input if there is none.

    Only a line feed ends a line. Lines before a fault are given before it is raised.
    """
    name = path or "standard input"
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise UserError(f"unknown encoding: {encoding}") from None
    decoder = codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)()
    rest, count = "", 0
    for data in _blocks(path):
        fault = ""
        try:
            text = rest + decoder.decode(data, final=not data)
        except UnicodeError as error:
            start = getattr(error, "start", 0)
            text = rest + getattr(error, "object", b"")[:start].decode(codec, "replace")
            fault = f"is not {codec}: name the file's encoding with --encoding"
        *lines, rest = (text if data or fault or not text else text + "\n").split("\n")
        for number, line in enumerate([*lines, rest]):
            if len(line) > longest:
                lines, fault = lines[:number], f"is longer than {longest:,} characters"
                break
        if lines:
            yield [line.removesuffix("\r") for line in lines]
        count += len(lines)
        if fault:
            raise UserError(f"{name}, line {count + 1}, {fault}")


def _blocks(path: str | None) -> Iterator[bytes]:
    """The bytes as they come, and then an empty block. On a terminal, a file shows its progress."""
    with ExitStack() as stack:
        source = stack.enter_context(open(path, "rb")) if path else sys.stdin  # noqa: PTH123
        descriptor, bar = source.fileno(), None
        status = os.fstat(descriptor)
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        if sys.stderr.isatty() and not sys.stdout.isatty() and not os.isatty(descriptor):
            from tqdm import tqdm

            bar = stack.enter_context(tqdm(total=size, unit="B", unit_scale=True, delay=1))
        while block := os.read(descriptor, _BATCH_BYTES):
            # A writer that filled the pipe needs a moment to fill it again.
            while len(block) < _BATCH_BYTES and _waiting(descriptor, len(block) >= _PIPE_BYTES):
                if not (more := os.read(descriptor, _BATCH_BYTES)):
                    break
                block += more
            yield block
            if bar is not None:
                bar.update(len(block))
    yield b""


def _waiting(descriptor: int, patient: bool) -> bool:
    return bool(select.select([descriptor], [], [], 0.005 if patient else 0)[0])


def write_lines(lines: Iterable[str], stream: BinaryIO | None = None) -> None:
    """Print in UTF-8 whatever the locale, and at once, since the reader may be waiting."""
    stream = stream or sys.stdout.buffer
    stream.write("".join(f"{line}\n" for line in lines).encode())
    stream.flush()
