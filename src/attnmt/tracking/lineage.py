"""An archive of the pipeline exactly as it ran, whether or not it was committed.

dvc.lock names the data by hash, so these files and DVC's cache are the whole way back.
"""

import io
import tarfile
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.fingerprints import PACKAGE
from attnmt.common.git import unignored_files

ARCHIVE = "lineage.tar.gz"


def save_lineage(path: Path) -> None:
    with tarfile.open(path, "w:gz") as archive:
        for name, content in _files():
            entry = tarfile.TarInfo(name.as_posix())
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def _files() -> Iterator[tuple[Path, bytes]]:
    for file in (paths.PIPELINE, paths.LOCK, paths.PARAMS, paths.RECORD):
        if file.exists():
            text = file.read_bytes().decode(errors="surrogateescape")
            yield file, redact(text).encode(errors="surrogateescape")
    # What git ignores may be secret. DVC's cache lacks the metrics, which their stages need.
    scripts = unignored_files(Path(), str(paths.SCRIPTS))
    for file in [*scripts, *paths.REPORTS.glob("*.json"), *paths.REPORTS.glob("history.csv")]:
        yield file, file.read_bytes()
    for file in sorted(PACKAGE.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            yield paths.PACKAGE / file.relative_to(PACKAGE), file.read_bytes()
    installed = {f"{package.name}=={package.version}\n" for package in distributions()}
    yield Path("environment.txt"), "".join(sorted(installed)).encode()
