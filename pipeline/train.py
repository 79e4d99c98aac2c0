"""Train on data/tokenized, and write models/model. With several devices, each runs this."""

import gc
import json
import shutil
import time

from filelock import FileLock

from attnmt import paths
from attnmt.errors import clean_exit
from attnmt.model.bundle import HISTORY, Bundle
from attnmt.params import load_params
from attnmt.paths import project_root
from attnmt.project.finished import Finished
from attnmt.tracking.runs import live_run
from attnmt.tracking.store import STATE


def main() -> None:
    started, params, root = time.monotonic(), load_params(), project_root()
    from attnmt.training.fit import Fit  # Slow to import, so a typo in the params is told first.

    # Checkpoints go to the real project, since an experiment's copy is deleted when it stops.
    fit = Fit(paths.TOKENIZED, params.model, params.train, root / paths.CHECKPOINTS)
    if not fit.trainer.is_global_zero:
        fit.run(paths.MODEL, report=print)
        return
    # Two experiments that train alike would share their checkpoints, so they take turns.
    with FileLock(root / STATE / f"train-{fit.key[:16]}.lock"):
        finished = Finished(fit.key)
        finished.restore(fit.checkpoints.folder)
        with live_run(fit.key, fit.params, fit.tokenizer.directions) as run:
            model = fit.run(paths.MODEL, report=run.log)
            assert model
            run.finish(model)
        write_reports(model, time.monotonic() - started)
        finished.keep(fit.checkpoints.folder)


def write_reports(model: Bundle, seconds: float) -> None:
    from attnmt.model.weights import load_network

    best = max(reversed(model.history()), key=lambda row: row.get("dev_bleu", 0))
    summary = {
        "seconds": round(seconds, 1),
        "steps": model.params["train"]["steps"],
        "parameters": sum(weight.numel() for weight in load_network(model).parameters()),
        "best_step": best["step"],
        **{key: value for key, value in best.items() if key.startswith("dev_")},
    }
    paths.REPORTS.mkdir(exist_ok=True)
    (paths.REPORTS / "train.json").write_text(json.dumps(summary, indent=2) + "\n")
    shutil.copyfile(model.folder / HISTORY, paths.REPORTS / HISTORY)


if __name__ == "__main__":
    # Torch, Lightning and MLflow bring a million objects, and searching them for garbage, while
    # they load, would take seconds.
    gc.set_threshold(200_000)
    with clean_exit():
        main()
