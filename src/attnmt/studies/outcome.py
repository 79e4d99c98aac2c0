"""What a finished experiment left in git and in DVC's cache."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from dvc.api import DVCFileSystem

from attnmt import paths
from attnmt.params import Params
from attnmt.translator import Translator


@dataclass(frozen=True)
class Outcome:
    experiment: str
    translator: Translator
    scores: dict[str, Any]
    training: dict[str, Any]
    lengths: pd.DataFrame

    def row(self) -> dict[str, Any]:
        return {
            "pairs": self.translator.bundle.data["train"]["pairs"],
            "parameters": self.training["parameters"],
            "steps": self.training["steps"],
            "seconds": round(self.training["seconds"]),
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
    scores, training = (
        json.loads(files.read_bytes(f"/{paths.REPORTS}/{name}.json"))
        for name in ("scores", "train")
    )
    translator = Translator(model, **params.decode.model_dump())
    return Outcome(experiment, translator, scores, training, lengths)
