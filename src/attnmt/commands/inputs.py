"""Tells what `attnmt translate` was given: sentences, files, or a document in a pipe."""

import argparse
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from attnmt.documents import FORMATS
from attnmt.errors import UserError
from attnmt.fileformats.known import HEAD_BYTES, format_by_name, identify

# One word with a suffix, or a path. Not 3.14, y/o, a link, an address or Hola.Adiós.
_FILE_NAME = re.compile(r"[^\s:@]*[^\s:@.]\.[a-z][a-z\d]{1,7}|(?:~|\.{0,2})/\S+|\S+/")


def named_files(args: argparse.Namespace) -> list[Path]:
    """The files and folders to translate: none if the arguments are sentences or standard input."""
    if args.text and args.input:
        raise UserError("give sentences or --input, not both")
    texts = [args.input] if args.input else args.text
    if texts == ["-"]:
        return []
    # With os.path, a sentence too long for a file's name is no error.
    missing = [text for text in texts if not os.path.exists(text)]  # noqa: PTH110
    are_files = args.input or len(missing) < len(texts)
    for text in missing:
        is_named = format_by_name(text) and (args.output or not re.search(r"[\s:]", text))
        if args.input or is_named or _FILE_NAME.fullmatch(text):
            raise UserError(f"there is no file {text}. To translate that as text, pipe it in")
    if are_files and missing:
        found = next(text for text in texts if text not in missing)
        raise UserError(
            f"{found} is a file or folder, and there is no file {missing[0]!r}. "
            "Give files or sentences, not both: sentences can also be piped in"
        )
    return list(map(Path, texts)) if are_files else []


def unless_document(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    """The lines of standard input, which are refused if they start as a known format does."""
    for number, lines in enumerate(batches):
        if not number and (found := identify("", "\n".join(lines).encode()[:HEAD_BYTES])):
            remedy = f"add --as {found.key}" if found.key in FORMATS else "it cannot be translated"
            raise UserError(
                f"standard input is {found.what}: {remedy}. If it is lines of text, add --as txt"
            )
        yield lines
