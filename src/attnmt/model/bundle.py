"""The model folder: all that a model is, in formats that hold no code. See docs/training.md."""

import csv
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from attnmt.common.files import sha256
from attnmt.common.folding import sentence_hashes
from attnmt.common.pairs import Direction, Pair, read_pairs
from attnmt.errors import UserError
from attnmt.model.config import ModelConfig
from attnmt.text.config import Units

FORMAT = 2
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
HISTORY = "history.csv"
DEV = "dev.tsv"
TRAINED_ON = "trained_on.npy"
DECODING = "decoding.json"

# Below this, BLEU rests on a few matching phrases, and chrF ranks better.
_TELLING_BLEU = 10


def best_validation(history: Sequence[dict[str, float]]) -> dict[str, float]:
    """The row whose weights a training keeps: the best on dev or, with no dev set, the last."""
    low = max(row.get("dev_bleu", 0) for row in history) < _TELLING_BLEU
    metric = "dev_chrf" if low and "dev_chrf" in history[0] else "dev_bleu"
    return max(reversed(history), key=lambda row: row.get(metric, 0))


@dataclass(frozen=True)
class Bundle:
    """A model folder that has been checked.

    `training_key` hashes the params, data and code of its training. `weights_id` hashes that and
    the weights, so it is the same before export as after. `id` hashes every file.
    """

    folder: Path
    id: str
    weights_id: str
    directions: list[tuple[str, str]]
    model: ModelConfig
    units: Units
    training_key: str
    params: dict[str, Any]
    data: dict[str, dict[str, Any]]
    parent: dict[str, str] | None

    @classmethod
    def open(cls, folder: Path | str) -> Bundle:
        """Open a folder, and check its format and every file's checksum."""
        folder = Path(folder)
        if not (folder / CONFIG).is_file():
            raise UserError(f"{folder} is not a model folder: it has no {CONFIG}")
        raw = (folder / CONFIG).read_bytes()
        try:
            config = json.loads(raw)
            if config["format"] > FORMAT:
                raise UserError(
                    f"{folder} has model format {config['format']}, and this attnmt reads "
                    f"formats up to {FORMAT}: upgrade attnmt"
                )
            for name, checksum in config["files"].items():
                file = folder / Path(name).name
                if not file.is_file() or sha256(file) != checksum:
                    raise UserError(f"{file} is missing, truncated or changed: fetch it again")
            return cls(
                folder,
                hashlib.sha256(raw).hexdigest(),
                hashlib.sha256(
                    (config["training_key"] + config["files"][WEIGHTS]).encode()
                ).hexdigest(),
                [(source, target) for source, target in config["directions"]],
                ModelConfig.parse(config["params"]["model"], str(folder / CONFIG)),
                config["params"]["tokenize"]["units"],
                *(config[key] for key in ("training_key", "params", "data", "parent")),
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{folder / CONFIG} is damaged or not attnmt's: {error!r}") from None

    @classmethod
    def seal(cls, folder: Path, **facts: Any) -> Bundle:
        """Write config.json. It comes last, so that a folder that opens is a whole one."""
        files = {path.name: sha256(path) for path in sorted(folder.iterdir())}
        config = {"format": FORMAT, **facts, "files": files}
        (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
        return cls.open(folder)

    def history(self) -> list[dict[str, float]]:
        with (self.folder / HISTORY).open(encoding="utf-8", newline="") as file:
            return [{k: json.loads(v) for k, v in row.items()} for row in csv.DictReader(file)]

    def best_validation(self) -> dict[str, float]:
        return best_validation(self.history())

    def translates(self, directions: Iterable[Direction]) -> bool:
        return set(self.directions).issuperset(directions)

    @property
    def learnt_from_a_model(self) -> bool:
        """Whether it had a parent, or pairs that another model made."""
        return bool(self.parent) or any("made_by" in facts for facts in self.data.values())

    def dev(self) -> list[Pair]:
        return list(read_pairs(self.folder / DEV))

    def trained_on(self) -> np.ndarray:
        """The sorted hashes of every sentence that this model, a parent or a teacher trained on."""
        return np.load(self.folder / TRAINED_ON, allow_pickle=False)

    def seen(self, pairs: Sequence[Pair]) -> np.ndarray:
        """For each pair, whether training saw its source or its target."""
        hashes = sentence_hashes(sentence for pair in pairs for sentence in pair[:2])
        known = self.trained_on()
        found = known[np.searchsorted(known, hashes) % len(known)] == hashes
        return found.reshape(-1, 2).any(axis=1)
