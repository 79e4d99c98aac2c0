"""Keep data/raw equal to the files that the settings name, quickly when nothing has changed."""

import filecmp
import hashlib
import os
import shutil
import sys
from functools import partial
from pathlib import Path

from attnmt import paths
from attnmt.common.files import files_in, replacing, sha256
from attnmt.corpus import published, synthetic
from attnmt.corpus.config import SPLITS, CorpusConfig
from attnmt.corpus.files import unpack
from attnmt.corpus.folders import folder_files
from attnmt.corpus.formats import refuse_other_format
from attnmt.corpus.source import Source, file_name, is_url
from attnmt.errors import UserError

DOWNLOADS = Path("data/downloads")
SYNTHETIC_SEED = 1
_KEY_LENGTH = 12


def copy_of(folder: Path, place: str) -> Path:
    """Where `folder` keeps a path's or URL's file: under its own name, which tells the format."""
    return folder / hashlib.sha256(place.encode()).hexdigest()[:_KEY_LENGTH] / file_name(place)


def gather(config: CorpusConfig, raw: Path, root: Path) -> None:
    """Bring `raw` up to date. Under `dvc exp run --temp`, the project's `root` is elsewhere."""
    sources = [source for key in (*SPLITS, "monolingual") for source in config.sources(key)]
    places = {place: source for source in sources for place in source.places}
    _refuse_ambiguous_mirror([place for place in places if is_url(place)])
    for place, source in places.items():
        copy = copy_of(raw, place)
        if place == published.SYNTHETIC:
            _write_synthetic(copy, config.synthetic_pairs)
            continue
        origin = _remote(place, source, copy, root) if is_url(place) else _local(place, copy, root)
        if origin.is_dir():
            _copy_folder(place, [each for each in sources if place in each.places], origin, copy)
        elif copy.is_file() and filecmp.cmp(origin, copy, shallow=False):
            _verify_checksums(place, source, origin)
        else:
            _verify(place, source, origin)
            shutil.rmtree(copy, ignore_errors=True)  # It may have been a folder.
            with replacing(copy) as staged:
                shutil.copyfile(origin, staged)
            print(f"{place}: took {origin}", file=sys.stderr)

    in_use = {copy_of(raw, place).parent for place in places}
    for folder in set(raw.glob("[0-9a-f]" * _KEY_LENGTH + "/")) - in_use:
        shutil.rmtree(folder)


def _local(place: str, copy: Path, root: Path) -> Path:
    path = Path(os.path.expanduser(place))  # noqa: PTH111 (Path's raises on an unknown user)
    for output in (paths.RAW, paths.CLEAN, paths.SYNTHETIC, paths.TOKENIZED):
        if (root / path).resolve().is_relative_to((root / output).resolve()):
            raise UserError(f"{place} is in {output}, which the pipeline rewrites: move it")
        if (root / output).resolve().is_relative_to((root / path).resolve()):
            raise UserError(f"{place} holds {output}, which the pipeline writes: name a subfolder")
    # An experiment reads its own copy of a tracked file. As DVC starts another experiment, it
    # takes the workspace's edits away for a moment.
    if path.is_relative_to(root):
        path = path.relative_to(root)
    for candidate in (path, root / path):
        if candidate.exists():
            return candidate
    for kept in (copy, root / copy):
        if kept.exists():
            print(f"{place} is not here: using its copy, {kept}", file=sys.stderr)
            return kept
    raise UserError(f"the corpus file {place} does not exist; paths start from {root}")


def _copy_folder(place: str, sources: list[Source], origin: Path, copy: Path) -> None:
    """Keep `copy` equal to those of the folder's files that any of these sources reads."""
    if any(source.sha256 for source in sources):
        raise UserError(f"sha256 is the checksum of one file, but {place} is a folder")
    files = {
        copy / file.path.relative_to(origin): file
        for source in sources
        for file in folder_files(place, origin, source.encoding, source.member)
    }
    changed = {
        path: file
        for path, file in files.items()
        if not (path.is_file() and filecmp.cmp(file.path, path, shallow=False))
    }
    for file in changed.values():
        file.check()
    if copy.is_file():
        copy.unlink()
    for path in set(files_in(copy) if copy.is_dir() else ()) - files.keys():
        path.unlink()
    for path, file in changed.items():
        with replacing(path) as staged:
            shutil.copyfile(file.path, staged)
    if changed:
        print(f"{place}: took {len(changed):,} of its {len(files):,} corpus files", file=sys.stderr)


def _remote(url: str, source: Source, copy: Path, root: Path) -> Path:
    downloaded = copy_of(root / DOWNLOADS, url)
    if mirrored := _mirrored(url):
        return mirrored
    for kept in (copy, root / copy, downloaded):
        if kept.is_file() and (not source.sha256 or sha256(kept) == source.sha256.lower()):
            return kept
    from attnmt.corpus.fetch import fetch  # `requests` is slow to import

    (root / DOWNLOADS).mkdir(parents=True, exist_ok=True)
    (root / DOWNLOADS / ".gitignore").write_text("*\n")
    fetch(url, downloaded, partial(_verify, url, source))
    return downloaded


def _mirrored(url: str) -> Path | None:
    mirror = os.environ.get("ATTNMT_MIRROR")
    if mirror and (path := Path(mirror).expanduser() / file_name(url)).is_file():
        return path
    return None


def _refuse_ambiguous_mirror(urls: list[str]) -> None:
    owners: dict[Path, str] = {}
    for url in urls:
        if (path := _mirrored(url)) and owners.setdefault(path, url) != url:
            raise UserError(f"{path} cannot stand for both {owners[path]} and {url}")


def _verify(place: str, source: Source, path: Path) -> None:
    for file in unpack(place, path, member=source.member):
        if not file.member:
            refuse_other_format(file)
        file.check()
    if not path.stat().st_size:
        raise UserError(f"{place} is empty")
    _verify_checksums(place, source, path)


def _verify_checksums(place: str, source: Source, path: Path) -> None:
    if source.sha256 and (actual := sha256(path)) != source.sha256.lower():
        raise UserError(f"{place} has the SHA-256 checksum {actual}, not {source.sha256}")
    if pinned := published.TEXT_SHA256.get(place):
        with unpack(place, path)[0].open() as text:
            if hashlib.file_digest(text, "sha256").hexdigest() != pinned:
                raise UserError(
                    f"{path} fails the checksum of {place}. "
                    "To train on it all the same, set corpus.source to its path"
                )


def _write_synthetic(copy: Path, count: int) -> None:
    pairs = [("en", "es"), *synthetic.generate(count, SYNTHETIC_SEED)]
    text = "".join(f"{english}\t{spanish}\n" for english, spanish in pairs)
    with replacing(copy) as staged:
        staged.write_bytes(text.encode())
