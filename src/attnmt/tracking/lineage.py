"""The pipeline exactly as it ran, whether or not it was committed.

dvc.lock names the data by hash, so these files and DVC's cache are the whole way back.
"""

import io
import tarfile
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

from attnmt.common.credentials import redact

ARCHIVE = "lineage.tar.gz"
SETTINGS = ("dvc.yaml", "dvc.lock", "params.yaml")
# DVC's cache does not hold the metrics, and without them their stages would run again.
COPIED = ("pipeline/**/*", "src/attnmt/**/*", "reports/*.json", "reports/history.csv")


def save_lineage(path: Path) -> None:
    with tarfile.open(path, "w:gz") as archive:
        for name, content in _files():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def _files() -> Iterator[tuple[str, bytes]]:
    for name in SETTINGS:
        if Path(name).exists():
            text = Path(name).read_bytes().decode(errors="surrogateescape")
            yield name, redact(text).encode(errors="surrogateescape")
    for pattern in COPIED:
        for file in sorted(Path().glob(pattern)):
            if file.is_file() and "__pycache__" not in file.parts:
                yield file.as_posix(), file.read_bytes()
    installed = {f"{package.name}=={package.version}\n" for package in distributions()}
    yield "environment.txt", "".join(sorted(installed)).encode()
