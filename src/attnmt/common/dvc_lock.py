"""Whether a project's model is the one that its dvc.lock records."""

import hashlib
import json
import re
from pathlib import Path

from attnmt import paths


def recorded_hash(root: Path, output: Path) -> str | None:
    """The hash that dvc.lock has for an output. Parsing it all would slow a cold start."""
    if not (lock := root / paths.LOCK).is_file():
        return None
    entry = (
        rf"^    outs:\n(?:    [- ] .*\n)*?    - path: {output}\n(?:      .*\n)*?      md5: (\S+)"
    )
    match = re.search(entry, lock.read_text("utf-8", "replace"), re.MULTILINE)
    return match[1] if match else None


def model_has_hash(root: Path, dvc_hash: str) -> bool:
    """Whether models/model has this DVC hash, which is the MD5 of a listing of its files' MD5s."""

    def md5(content: bytes) -> str:
        return hashlib.md5(content, usedforsecurity=False).hexdigest()

    folder = root / paths.MODEL
    # The cache has that listing, and config.json has the checksums of the other files.
    if (listing := root / ".dvc/cache/files/md5" / dvc_hash[:2] / dvc_hash[2:]).is_file():
        return md5((folder / "config.json").read_bytes()) in listing.read_text()
    files = sorted(folder.glob("[!.]*"))
    entries = [{"md5": md5(file.read_bytes()), "relpath": file.name} for file in files]
    return f"{md5(json.dumps(entries).encode())}.dir" == dvc_hash
