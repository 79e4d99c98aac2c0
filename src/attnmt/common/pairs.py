"""The file format of a split: a header, then one pair a line, tab-separated and unquoted."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

# A source language and a target language.
Direction = tuple[str, str]
Directions = Sequence[Direction]


class Pair(NamedTuple):
    """A sentence and one translation of it. No field holds a tab or a line break."""

    source: str
    target: str
    source_lang: str
    target_lang: str


def read_pairs(path: Path) -> Iterator[Pair]:
    with path.open(encoding="utf-8", newline="\n") as file:
        next(file)
        for line in file:
            yield Pair(*line.removesuffix("\n").split("\t"))


def write_pairs(path: Path, pairs: Iterable[tuple[str, str, str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\t".join(Pair._fields) + "\n")
        file.writelines("\t".join(pair) + "\n" for pair in pairs)
