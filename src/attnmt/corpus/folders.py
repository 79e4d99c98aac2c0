"""Which files of a folder are its corpus."""

from pathlib import Path

from attnmt.common.files import files_in
from attnmt.common.languages import named_language
from attnmt.corpus.files import MAX_MEMBERS, File, check_size, may_be_corpus
from attnmt.corpus.formats import PAIR_SUFFIXES
from attnmt.errors import UserError


def folder_files(name: str, folder: Path, encoding: str, member: str | None) -> list[File]:
    """The files that hold pairs by their suffixes or, if none does, those that may be parallel.

    `member` picks files of any suffix. Hidden files and folders are passed over.
    """
    files = [
        File(f"{name.rstrip('/')}/{inner}", path, encoding)
        for path in files_in(folder)
        if may_be_corpus(inner := path.relative_to(folder).as_posix(), member)
    ]
    with_pairs = list(filter(has_pair_suffix, files))
    files = with_pairs or (files if member else list(filter(_may_be_parallel, files)))
    if not files:
        suffixes = ", ".join(sorted(PAIR_SUFFIXES))
        what = member or f"parallel files, and none that ends in {suffixes}"
        raise UserError(f"the folder {name} holds no {what}")
    if len(files) > MAX_MEMBERS:
        raise UserError(f"{name} holds more than {MAX_MEMBERS:,} corpus files, the limit")
    check_size(name, sum(file.path.stat().st_size for file in files))
    return files


def has_pair_suffix(file: File) -> bool:
    return file.inner_name.suffix.lower() in PAIR_SUFFIXES


def _may_be_parallel(file: File) -> bool:
    suffix = file.inner_name.suffix
    return suffix == ".txt" or bool(suffix and named_language(suffix[1:]))
