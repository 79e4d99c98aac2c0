"""From the entries of a setting to documents: a file in some format, or parallel files."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NoReturn

from attnmt.corpus.files import File, unpack
from attnmt.corpus.folders import folder_files, has_pair_suffix
from attnmt.corpus.formats import SUFFIXES, find_reader, refuse_other_format
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.formats.parallel import name_and_language, read_parallel
from attnmt.corpus.formats.table import is_table, read_table
from attnmt.corpus.source import Source
from attnmt.corpus.tally import Row, Tally
from attnmt.errors import UserError

# A project keeps its translations in many of these, so all those in an archive are read.
_CATALOGUES = (".po", ".xlf", ".xliff", ".sdlxliff")


@dataclass
class Document:
    """`files` are by language if they are parallel; a single file has the key "".

    `folder` names the folder or archive if the document is one of many that are read from it.
    """

    files: dict[str, File]
    source: Source
    folder: str | None = None

    @property
    def name(self) -> str:
        return " + ".join(file.name for file in self.files.values())

    def rows(self, wanted: tuple[str, ...], tally: Tally) -> Iterator[Row]:
        for file in self.files.values():
            refuse_other_format(file)
            file.check()
        if not (single := self.files.get("")):
            for file in self.files.values():
                if file.format and find_reader(file):
                    raise UserError(f"{file.name} is {file.format.what}, not one of parallel files")
            tally.notes.append(f"{self.name}: parallel files; {', '.join(self.files)}")
            return read_parallel(self.files)
        return (find_reader(single) or read_table)(
            single, Hints(self.source.columns, wanted, tally.notes)
        )

    def how_to_relabel(self, codes: dict[str, str], wanted: tuple[str, ...]) -> str:
        """What the user must do so that each language in `codes` is read as the code it maps to."""
        if not (single := self.files.get("")):
            files = (f"{codes.get(code, code)}: {file.name}" for code, file in self.files.items())
            return f"name the files as {{{', '.join(files)}}}"
        hints = Hints(columns := self.source.columns, wanted)
        any(isinstance(row, dict) for _, row in (find_reader(single) or read_table)(single, hints))
        wrong = {old: new for old, new in codes.items() if old != new}
        if not hints.assumed.intersection(columns).issuperset(wrong):
            changes = (f"{old} to {new}" for old, new in wrong.items())
            return f"change the file's own labels ({', '.join(changes)})"
        right = ",".join(codes.get(code, code) if code else "null" for code in columns)
        return (
            f"set corpus.columns=[{right}] (--columns {right.replace('null', '_')} for a command)"
        )


def find_documents(
    sources: Sequence[Source], wanted: tuple[str, ...], locate: Callable[[str], Path] = Path
) -> list[Document]:
    """In the order given. Files named like train.en and train.de are joined wherever they stand."""
    documents: list[Document] = []
    groups: defaultdict[tuple[str, str], dict[str, File]] = defaultdict(dict)
    for source in sources:
        if isinstance(source.path, dict):
            files = {code: _only(files_at(at, source, locate)) for code, at in source.path.items()}
            documents.append(Document(files, source))
            continue
        found = files_at(source.path, source, locate)
        if many := _read_together(found, locate(source.path).is_dir()):
            documents += [Document({"": file}, source, source.path) for file in many]
            continue
        named = {file: tag for file in found if (tag := name_and_language(file, wanted))}
        if len(found) > 1 and len({stem for stem, _ in named.values()}) > 1:
            _only(list(named))
        rest = [f for f in found if f not in named and f.inner_name.suffix.lower() in SUFFIXES]
        if named and (tables := [file for file in rest if _holds_pairs(file, wanted)]):
            _choose([*named, *tables])
        for file, (stem, code) in named.items():
            group = groups[str(PurePosixPath(source.path).parent), stem]
            if not group:
                documents.append(Document(group, source))
            if group.setdefault(code, file).name != file.name:
                raise UserError(f"{group[code].name} and {file.name} are both named as {code}")
        if not named:
            documents.append(Document({"": _only(found)}, source))

    for group in groups.values():
        if len(group) == 1:
            _, file = group.popitem()
            if file.inner_name.suffix != ".txt":
                raise UserError(f"{file.name} holds one language: give its parallel file too")
            group[""] = file
    return _join_in_order(documents, wanted)


def _read_together(files: list[File], is_folder: bool) -> list[File]:
    """The files of a folder or an archive that are all parts of its corpus, if it has such."""
    if is_folder:
        return list(filter(has_pair_suffix, files))
    many = [file for file in files if file.inner_name.suffix.lower() in _CATALOGUES]
    return many if len(many) > 1 else []


def _join_in_order(documents: list[Document], wanted: tuple[str, ...]) -> list[Document]:
    """Nothing but one plain file for each column, as in [a.txt, b.txt]: those are parallel."""
    source = documents[0].source
    codes = [code for code in source.columns if code]
    files = [document.files[""] for document in documents if "" in document.files]
    if len(documents) == len(files) == len(codes) and not any(
        _holds_pairs(file, wanted) for file in files
    ):
        return [Document(dict(zip(codes, files, strict=True)), source)]
    return documents


def _holds_pairs(file: File, wanted: tuple[str, ...]) -> bool:
    return bool(find_reader(file)) or is_table(file, wanted)


def files_at(place: str, source: Source, locate: Callable[[str], Path]) -> list[File]:
    path = locate(place)
    files = (folder_files if path.is_dir() else unpack)(place, path, source.encoding, source.member)
    if len(files) == 1:
        refuse_other_format(files[0])
    return files


def _only(files: list[File]) -> File:
    """The corpus among an archive's files."""
    likely = [file for file in files if file.inner_name.suffix.lower() in SUFFIXES] or files
    return _choose(likely) if len(likely) > 1 else likely[0]


def _choose(files: list[File]) -> NoReturn:
    raise UserError(
        f"which is the corpus: {', '.join(file.name for file in files[:10])}? "
        "Choose with {path: ARCHIVE, member: NAME} (--member for `attnmt corpus`)"
    )
