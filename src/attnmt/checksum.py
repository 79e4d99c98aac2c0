"""A file's checksum."""

from hashlib import file_digest
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
