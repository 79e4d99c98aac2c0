"""The train stage: data/tokenized in, models/trained out. With several devices, each runs it."""

import json
import shutil
import time

from attnmt import paths
from attnmt.common.files import write_json, write_text
from attnmt.common.section import read_yaml
from attnmt.model.bundle import HISTORY, Bundle
from attnmt.model.config import ModelSettings
from attnmt.tracking.runs import live_run, training_lock
from attnmt.training.config import TrainConfig


def train_model(model: ModelSettings, train: TrainConfig) -> Bundle | None:
    """Train, or resume from checkpoints/, and log to MLflow. Only rank 0 returns the model."""
    started = time.monotonic()
    from attnmt.training.fit import Training  # Seconds to import, so after the runner's checks.

    # Checkpoints go to the real project, since an experiment's copy is deleted when it stops.
    training = Training(paths.TOKENIZED, model, train, paths.project_root() / paths.CHECKPOINTS)
    if not training.trainer.is_global_zero:
        return training.run(paths.TRAINED)
    directions = training.tokenizer.directions
    with training_lock(training.key), live_run(training.key, training.params, directions) as run:
        # If DVC has recorded this training since it finished, another one is what was asked for.
        finished, recorded = training.checkpoints.folder / "finished", _last_recorded()
        if finished.is_file() and finished.read_text() != recorded:
            shutil.rmtree(finished.parent)
        trained = training.run(paths.TRAINED, report=run.log)
        assert trained
        write_text(finished, recorded)
        run.finish(trained)
    _write_reports(trained, time.monotonic() - started)
    return trained


def _last_recorded() -> str:
    """What dvc.lock says of this stage."""
    stages = read_yaml(paths.LOCK).get("stages", {}) if paths.LOCK.is_file() else {}
    return json.dumps(stages.get("train"))


def _write_reports(trained: Bundle, seconds: float) -> None:
    from attnmt.model.weights import load_network

    best = trained.best_validation()
    summary = {
        "seconds": round(seconds, 1),
        "steps": trained.params["train"]["steps"],
        "parameters": sum(weight.numel() for weight in load_network(trained).parameters()),
        "best_step": best["step"],
        **{key: value for key, value in best.items() if key.startswith("dev_")},
    }
    write_json(paths.REPORTS / "train.json", summary)
    shutil.copyfile(trained.folder / HISTORY, paths.REPORTS / HISTORY)
