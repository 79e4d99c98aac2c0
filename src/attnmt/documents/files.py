"""Files on disk: what format each is in, where its translation goes, and writing that safely."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from attnmt.common.files import files_in, replacing
from attnmt.documents import MAX_BYTES, SUFFIXES, find_format
from attnmt.errors import UserError
from attnmt.fileformats.known import HEAD_BYTES


class Plan(NamedTuple):
    """Where each file's translation goes, and the files in folders that have no known format."""

    outputs: dict[Path, Path]
    passed_over: list[Path]


def format_of(path: Path) -> str:
    """The key in FORMATS. A pipe can be read only once, so its name alone must tell."""
    if not path.exists():
        raise UserError(f"there is no file {path}")
    if path.is_dir():
        raise UserError(f"{path} is a folder")
    return find_format(str(path), read(path, HEAD_BYTES) if path.is_file() else b"")


def read(path: Path, most: int = MAX_BYTES + 1) -> bytes:
    with path.open("rb") as stream:
        return stream.read(most)


def plan_outputs(inputs: Sequence[Path], folder: Path) -> Plan:
    """A file keeps its name in the output `folder`, and the files of a folder keep their paths."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, and several translations need a folder")
    plan = Plan({}, [])
    sources: dict[Path, Path] = {}
    for given in inputs:
        if not given.exists():
            raise UserError(f"there is no file {given}")
        # An output folder inside the input holds the translations of an earlier run.
        is_inside = folder.resolve().is_relative_to(given.resolve()) and not _same(given, folder)
        for path in files_in(given) if given.is_dir() else [given]:
            if is_inside and path.resolve().is_relative_to(folder.resolve()):
                continue
            if given.is_dir() and path.suffix.lower() not in SUFFIXES:
                plan.passed_over.append(path)
                continue
            output = folder / (path.relative_to(given) if given.is_dir() else path.name)
            output = output.with_suffix(output_suffix(output.suffix))
            if not _same(other := sources.setdefault(output, path), path):
                raise UserError(f"{other} and {path} would both be written to {output}")
            plan.outputs[path] = output
    if not plan.outputs:
        names = " or ".join(map(str, inputs))
        raise UserError(f"there is no file in {names} that ends in {', '.join(SUFFIXES)}")
    refuse_overwriting(list(plan.outputs), list(plan.outputs.values()))
    return plan


def output_suffix(suffix: str) -> str:
    """The suffix of a file's translation: a template, once filled, is a catalogue."""
    return ".po" if suffix.lower() == ".pot" else suffix


def refuse_overwriting(inputs: Sequence[Path | int], outputs: Sequence[Path | int]) -> None:
    """Refuse an output that is an input, under any name. Either may be a file descriptor."""
    names = {_identity(each): each for each in inputs}
    for output in outputs:
        if (identity := _identity(output)) and identity in names:
            name = names[identity] if isinstance(names[identity], Path) else "the input"
            raise UserError(f"the translation would overwrite {name}: give another output")


def _identity(file: Path | int) -> tuple[int, int] | None:
    if not os.path.isfile(file):  # noqa: PTH113 (it may be a descriptor)
        return None
    status = os.stat(file)  # noqa: PTH116
    return status.st_dev, status.st_ino


def _same(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve()


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content becomes `path` only once it is whole. A device gets it directly."""
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    with replacing(path.resolve()) as draft, draft.open("wb") as stream:
        if path.exists():
            shutil.copymode(path, draft)
        yield stream
