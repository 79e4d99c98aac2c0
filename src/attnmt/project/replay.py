"""Finds the pairs that a parent model was trained on, and keeps a sample to fine-tune with.

A model folder has only their hashes, since sharing a model must not share its corpus.
"""

import subprocess
from collections.abc import Iterator
from itertools import chain, compress
from pathlib import Path

import numpy as np

from attnmt import paths
from attnmt.common.files import files_in, replacing, sha256
from attnmt.common.pairs import HEADER, read_pairs, write_pairs
from attnmt.errors import UserError
from attnmt.model.bundle import Bundle
from attnmt.project.dvc import DVC

_MOST_PAIRS = 100_000


def copy_replay(parent: Bundle, ref: str | int) -> Path:
    """Sample the parent's training pairs, and those that it replayed in turn, into data/parent."""
    if (sample := paths.replay_file(parent.id)).is_file():
        return sample
    wanted = [parent.data[name] for name in ("train", "replay") if name in parent.data]
    # A parent that is named by its folder may be the models/model of another project.
    root = paths.project_root()
    roots = [root, (root / Path(str(ref)).expanduser()).resolve().parent.parent]
    found: dict[str, Path | None] = dict.fromkeys(facts["sha256"] for facts in wanted)
    for file in _files_of_pairs(roots):
        if (checksum := sha256(file)) in found:
            found[checksum] = file
        if all(found.values()):
            break
    else:
        raise UserError(
            "tokenize.parent: fine-tuning replays the parent's training pairs, so that the model "
            "does not forget them, and they are not in this project or its DVC cache. If they are "
            "on its remote, run `dvc fetch --all-commits`. Or set tokenize.replay=0, and list the "
            "parent's corpus in corpus.source with `role: general`; without that, it will forget"
        )
    pairs = chain.from_iterable(map(read_pairs, filter(None, found.values())))
    with replacing(sample) as draft:
        write_pairs(draft, compress(pairs, _draw(parent)))
    return sample


def _draw(parent: Bundle) -> np.ndarray:
    """Which of those pairs to keep: a random sample, in the proportions that the parent saw."""
    train = parent.data["train"]
    parts = train.get("parts", [{"role": "in_domain", "pairs": train["pairs"], "weight": 1}])
    real = [part for part in parts if part["role"] != "back_translated"]
    counts = [parent.data.get(part["role"], part)["pairs"] for part in real]
    weights = np.repeat(np.float32([part["weight"] for part in real]), counts)
    chances = weights * min(1 / weights.max(), _MOST_PAIRS / weights.sum())
    return np.random.default_rng(0).random(len(weights), np.float32) < chances


def _files_of_pairs(roots: list[Path]) -> Iterator[Path]:
    """The files that look like a split, in these projects' data and then in their DVC caches."""
    projects = [root for root in dict.fromkeys(roots) if (root / ".dvc").is_dir()]
    data = (root / folder for root in projects for folder in (paths.CLEAN, paths.PARENT))
    for folder in filter(Path.is_dir, chain(data, map(_cache_folder, projects))):
        for path in files_in(folder):
            with path.open("rb") as file:
                if file.read(len(HEADER)) == HEADER.encode():
                    yield path


def _cache_folder(root: Path) -> Path:
    done = subprocess.run([*DVC, "cache", "dir"], cwd=root, capture_output=True, text=True)
    return root / (done.stdout.strip() or ".dvc/cache")
