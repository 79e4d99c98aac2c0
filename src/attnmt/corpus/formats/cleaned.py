"""Reads a file of data/clean, whose rows name their own languages."""

from collections.abc import Iterator

from attnmt.common.pairs import Pair
from attnmt.corpus.files import File
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.tally import Row, Skip

HEADER = "\t".join(Pair._fields).encode()


def read_cleaned(file: File, _: Hints) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        cells = line.rstrip("\r\n").split("\t")
        if number == 1 or not line.strip():
            yield number, Skip("header" if line.strip() else "empty row", cells)
        elif len(cells) == len(Pair._fields):
            yield number, dict(zip(cells[2:], cells[:2], strict=True))
        else:
            yield number, Skip("not four columns", cells)
