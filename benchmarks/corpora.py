"""Reads a corpus folder into its train, dev and test pairs."""

import gzip
from collections.abc import Iterator
from pathlib import Path

from attnmt import paths
from attnmt.common.pairs import Pair, read_pairs
from attnmt.corpus.config import SPLITS, CleanConfig
from attnmt.errors import UserError
from attnmt.paths import project_root

Splits = dict[str, list[Pair]]


def read_splits(folder: Path | None, target: str = "en") -> Splits:
    """The pairs of `folder` into the language `target`, or else the split that the pipeline made.

    Training pairs that our `clean` stage finds too long are left out for every system.
    """
    splits = {name: list(_read_split(folder, name, target)) for name in SPLITS}
    longest = CleanConfig().max_characters
    splits["train"] = [pair for pair in splits["train"] if max(map(len, pair[:2])) <= longest]
    if empty := [name for name, pairs in splits.items() if not pairs]:
        raise UserError(f"there are no usable pairs in {', '.join(empty)}")
    if len({pair[2:] for pairs in splits.values() for pair in pairs}) > 1:
        raise UserError("the benchmark needs a corpus of one direction")
    return splits


def _read_split(folder: Path | None, name: str, target: str) -> Iterator[Pair]:
    if folder is None:
        file = project_root() / paths.CLEAN / f"{name}.tsv"
        if not file.is_file():
            raise UserError(f"there is no {file}: give a corpus folder, or run `dvc repro clean`")
        yield from read_pairs(file)
        return
    sides = _table(folder, name) if (folder / "train.tsv").is_file() else _parallel(folder, name)
    if len(sides) != 2 or target not in sides:
        raise UserError(
            f"{folder} needs {name}.tsv (English, tab, Spanish), or else {name}.{target} and its "
            f"source, plain or gzipped. Languages found: {', '.join(sides) or 'none'}. "
            "--to names the target language"
        )
    (source,) = sides.keys() - {target}
    if len(sides[source]) != len(sides[target]):
        raise UserError(f"{folder}: {name}.{source} and {name}.{target} differ in length")
    for texts in zip(sides[source], sides[target], strict=True):
        text, translation = (" ".join(each.split()) for each in texts)
        if text and translation:
            yield Pair(text, translation, source, target)


def _table(folder: Path, name: str) -> dict[str, list[str]]:
    """The first two columns of NAME.tsv, by language."""
    file = folder / f"{name}.tsv"
    rows = [line.split("\t") for line in _lines(file) if line.strip()]
    if bad := next((row[0] for row in rows if len(row) < 2), None):
        raise UserError(f"{file}: expected English, tab, Spanish, but found {bad[:60]!r}")
    return {"en": [row[0] for row in rows], "es": [row[1] for row in rows]}


def _parallel(folder: Path, name: str) -> dict[str, list[str]]:
    """The lines of files such as test.fr or test2016.de.gz, by language."""
    sides = {}
    for file in sorted(folder.glob(f"{name}*.*")):
        language = file.name.removesuffix(".gz").rpartition(".")[2]
        if language in sides:
            raise UserError(f"{folder} has more than one {name} file for {language}")
        sides[language] = _lines(file)
    return sides


def _lines(file: Path) -> list[str]:
    try:
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        return data.decode("utf-8-sig").removesuffix("\n").split("\n")
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise UserError(f"{file} cannot be read as UTF-8 text: {error}") from None
