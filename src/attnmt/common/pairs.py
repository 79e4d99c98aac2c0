"""The file format of a split: a header, then one pair a line, tab-separated and unquoted."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

# A source language and a target language.
Direction = tuple[str, str]
Directions = Sequence[Direction]

# Beside the splits: {"dev": [NAME, ...], "test": [...]}, if any of their sets have names.
SET_NAMES = "sets.json"


class Pair(NamedTuple):
    """A sentence and one translation of it. No field holds a tab or a line break."""

    source: str
    target: str
    source_lang: str
    target_lang: str


def read_pairs(path: Path, offset: int = 0) -> Iterator[Pair]:
    """The pairs after the header, or from the line that starts at this byte `offset`."""
    with path.open(encoding="utf-8", newline="\n") as file:
        if offset:
            file.seek(offset)
        else:
            next(file)
        for line in file:
            yield Pair(*line.removesuffix("\n").split("\t"))


def write_pairs(path: Path, pairs: Iterable[tuple[str, str, str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\t".join(Pair._fields) + "\n")
        file.writelines("\t".join(pair) + "\n" for pair in pairs)


def named_sets(folder: Path, split: str) -> dict[str, Path]:
    """The file of each named set of `split`, in the user's order. Empty if none has a name.

    `folder` is data/clean. Its SPLIT.tsv holds the first of these sets too.
    """
    index = folder / SET_NAMES
    names = json.loads(index.read_bytes()).get(split, []) if index.is_file() else []
    return {name: folder / split / f"{name}.tsv" for name in names}
