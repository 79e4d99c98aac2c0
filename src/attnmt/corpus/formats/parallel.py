"""Parallel files: one for each language, with line n of each saying the same."""

import re
from collections.abc import Iterator, Mapping

from attnmt.common.languages import named_language
from attnmt.corpus.files import File
from attnmt.corpus.formats.table import is_table
from attnmt.corpus.tally import Row
from attnmt.errors import UserError


def read_parallel(files: Mapping[str, File]) -> Iterator[Row]:
    totals, filled = zip(*map(_lengths, files.values()), strict=True)
    # Blank lines at the end of a file are either empty sentences or nothing at all.
    if len(set(totals)) > 1 and len(set(filled)) > 1:
        names = (file.name for file in files.values())
        lengths = " and ".join(f"{name} has {n}" for name, n in zip(names, totals, strict=True))
        raise UserError(f"parallel files must have the same number of lines, but {lengths}")
    for number, lines in enumerate(
        zip(*(file.lines() for file in files.values()), strict=False), 1
    ):
        yield number, dict(zip(files, lines, strict=True))


def _lengths(file: File) -> tuple[int, int]:
    """The number of lines, with and without blank ones at the very end."""
    total = filled = 0
    for total, line in enumerate(file.lines(), 1):
        filled = total if line.strip() else filled
    return total, filled


def name_and_language(file: File, wanted: tuple[str, ...]) -> tuple[str, str] | None:
    """("train", "en") for train.en, train_en.txt or train.english.txt, if it is not a table."""
    name = file.inner_name.name.removesuffix(".txt")
    for separator in (r"\.", "[._ -]"):
        *start, label = re.split(separator, name)
        if code := named_language(label, wanted):
            return None if file.format or is_table(file, wanted) else (".".join(start), code)
    return None
