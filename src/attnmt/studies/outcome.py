"""What a finished experiment left in git and in DVC's cache."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from dvc.api import DVCFileSystem

from attnmt import paths
from attnmt.evaluation.system import HEALTH
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model.bundle import Bundle
from attnmt.params import Params


@dataclass(frozen=True)
class Outcome:
    experiment: str
    params: Params
    bundle: Bundle
    scores: dict[str, Any]
    training: dict[str, Any]
    health: dict[str, Any]
    lengths: pd.DataFrame

    def translator(self) -> FolderTranslator:
        return FolderTranslator(self.bundle, **self.params.decode.model_dump())

    def bleu_by_set(self) -> dict[str, float]:
        """BLEU on each dev set and then on each test set, by a title such as `test news BLEU`."""
        dev = {"dev": self.health["dev"]} if self.health["dev"] else {}
        dev = {f"dev {name}": each for name, each in self.scores.get("dev_sets", {}).items()} or dev
        test = {f"test {name}": each for name, each in self.scores.get("sets", {}).items()}
        sets = dev | (test or {"test": self.scores})
        return {f"{name} BLEU": float(each["bleu"]) for name, each in sets.items()}

    def row(self) -> dict[str, Any]:
        """`BLEU` and the figures after it are those of the first test set."""
        return {
            "seed": self.params.train.seed,
            "pairs": self.bundle.data["train"]["pairs"],
            "parameters": self.training["parameters"],
            "steps": self.training["steps"],
            "seconds": round(self.training["seconds"]),
            **{name: bleu for name, bleu in self.bleu_by_set().items() if name != "test BLEU"},
            "BLEU": float(self.scores["bleu"]),
            "±": float(self.scores["bleu_ci"]),
            "BLEU, one reference": float(self.scores["bleu_one_reference"]),
            "chrF": float(self.scores["chrf"]),
            "experiment": self.experiment,
        }


def read_outcome(root: Path, experiment: str, params: Params, scratch: Path) -> Outcome:
    """The model is copied under `scratch`, which must outlive the outcome."""
    files = DVCFileSystem(str(root), rev=experiment)
    model = scratch / experiment
    files.get(f"/{paths.MODEL}", str(model), recursive=True)
    with files.open(f"/{paths.REPORTS}/evaluation/bleu_by_length.csv") as file:
        lengths = pd.read_csv(file, dtype={"words": str})
    scores, training, health = (
        json.loads(files.read_bytes(f"/{path}"))
        for path in (paths.REPORTS / "scores.json", paths.REPORTS / "train.json", HEALTH)
    )
    return Outcome(experiment, params, Bundle.open(model), scores, training, health, lengths)
