"""From the entries of a setting to documents: a file in some format, or parallel files."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NoReturn

from attnmt.corpus.files import File, refuse_web_page, unpack
from attnmt.corpus.formats import SUFFIXES, find_reader
from attnmt.corpus.formats.parallel import name_and_language, read_parallel
from attnmt.corpus.formats.table import SETTING, choose_layout, is_table, read_table
from attnmt.corpus.source import Source
from attnmt.corpus.tally import Row, Tally
from attnmt.errors import UserError

_OTHER_ARCHIVES = (b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd")


@dataclass
class Document:
    """`files` are by language if they are parallel; a single file has the key ""."""

    files: dict[str, File]
    source: Source

    @property
    def name(self) -> str:
        return " + ".join(file.name for file in self.files.values())

    def rows(self, wanted: tuple[str, ...], tally: Tally) -> Iterator[Row]:
        for file in self.files.values():
            file.check()
        if not (single := self.files.get("")):
            tally.notes.append(f"{self.name}: parallel files; {', '.join(self.files)}")
            return read_parallel(self.files)
        if reader := find_reader(single):
            return reader(single)
        return read_table(single, self.source.columns, wanted, tally)

    def how_to_relabel(self, codes: dict[str, str], wanted: tuple[str, ...]) -> str:
        """What the user must do so that each language in `codes` is read as the code it maps to."""
        if not (single := self.files.get("")):
            files = (f"{codes.get(code, code)}: {file.name}" for code, file in self.files.items())
            return f"name the files as {{{', '.join(files)}}}"
        columns = self.source.columns
        if find_reader(single) or choose_layout(single, columns, wanted).basis != SETTING:
            changes = (f"{old} to {new}" for old, new in codes.items() if old != new)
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
            files = {code: _only(_files(at, source, locate)) for code, at in source.path.items()}
            documents.append(Document(files, source))
            continue
        found = _files(source.path, source, locate)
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


def _files(place: str, source: Source, locate: Callable[[str], Path]) -> list[File]:
    files = unpack(place, locate(place), source.encoding, source.member)
    for file in files:
        head = file.head()
        if len(files) == 1:
            refuse_web_page(file.name, head)
            if head.startswith(_OTHER_ARCHIVES) or head[257:263] in (b"ustar\0", b"ustar "):
                raise UserError(f"{file.name}: of archives, only zip and gzip are read: unpack it")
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
