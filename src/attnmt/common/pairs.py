"""The file format of a split: a header, then one pair a line, tab-separated and unquoted."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

# A source language and a target language.
Direction = tuple[str, str]
Directions = Sequence[Direction]

# Beside the splits: {"dev": [NAME, ...], "test": [...]}, if any of their sets have names.
SET_NAMES = "sets.json"
# Beside them too: the `Part`s of train, if it has several, and the targets to back-translate.
PARTS, MONOLINGUAL = "parts.json", "monolingual.tsv"


class Pair(NamedTuple):
    """A sentence and one translation of it. No field holds a tab or a line break."""

    source: str
    target: str
    source_lang: str
    target_lang: str

    def reversed(self) -> Pair:
        return Pair(self.target, self.source, self.target_lang, self.source_lang)


HEADER = "\t".join(Pair._fields) + "\n"


class Part(NamedTuple):
    """So many consecutive training `pairs`, each shown `weight` times an epoch, on average.

    The `role` is in_domain, general, dictionary, back_translated or replay.
    """

    role: str
    pairs: int
    weight: float | None = None

    def describe(self) -> str:
        return f"{self.pairs:,} {self.role.replace('_', '-')} pairs, at weight {self.weight:g}"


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
        file.write(HEADER)
        file.writelines("\t".join(pair) + "\n" for pair in pairs)


def count_pairs(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file) - 1


def read_parts(folder: Path) -> list[Part]:
    """The parts of the training pairs in `folder`, in their order."""
    if not (folder / PARTS).is_file():
        return [Part("in_domain", count_pairs(folder / "train.tsv"))]
    return [Part(**part) for part in json.loads((folder / PARTS).read_bytes())]


def write_parts(folder: Path, parts: Iterable[Part]) -> None:
    (folder / PARTS).write_text(json.dumps([part._asdict() for part in parts], indent=2) + "\n")


def part_numbers(parts: Sequence[Part]) -> Iterator[int]:
    """For each training pair, the number of its part."""
    return chain.from_iterable(repeat(number, part.pairs) for number, part in enumerate(parts))


def read_held_out(folder: Path) -> list[Pair]:
    """The pairs of every dev and test set in `folder`."""
    splits = ("dev", "test")
    files = (named_sets(folder, x).values() or [folder / f"{x}.tsv"] for x in splits)
    return [pair for file in chain.from_iterable(files) for pair in read_pairs(file)]


def named_sets(folder: Path, split: str) -> dict[str, Path]:
    """The file of each named set of `split`, in the user's order. Empty if none has a name.

    `folder` is data/clean. Its SPLIT.tsv holds the first of these sets too.
    """
    index = folder / SET_NAMES
    names = json.loads(index.read_bytes()).get(split, []) if index.is_file() else []
    return {name: folder / split / f"{name}.tsv" for name in names}
