"""Train on data/tokenized, and write models/model. With several devices, each runs this."""

import json
import shutil
import time

from attnmt import paths
from attnmt.bundle import HISTORY
from attnmt.errors import clean_exit
from attnmt.params import load_params
from attnmt.tracking.runs import live_run


def main() -> None:
    started, params = time.monotonic(), load_params()
    from attnmt.training.fit import Fit  # Slow to import, so a typo in the params is told first.

    fit = Fit(paths.TOKENIZED, params.model, params.train)
    if not fit.trainer.is_global_zero:
        fit.run(paths.MODEL, paths.CHECKPOINTS, report=print)
        return
    with live_run(fit.key, fit.params, fit.tokenizer.directions) as run:
        model = fit.run(paths.MODEL, paths.CHECKPOINTS, report=run.log)
        assert model
        run.finish(model)

    best = max(reversed(model.history()), key=lambda row: row.get("dev_bleu", 0))
    summary = {
        "seconds": round(time.monotonic() - started, 1),
        "steps": fit.config.steps,
        "parameters": sum(weight.numel() for weight in model.network().parameters()),
        "best_step": best["step"],
        **{key: value for key, value in best.items() if key.startswith("dev_")},
    }
    paths.REPORTS.mkdir(exist_ok=True)
    (paths.REPORTS / "train.json").write_text(json.dumps(summary, indent=2) + "\n")
    shutil.copyfile(model.folder / HISTORY, paths.REPORTS / HISTORY)


if __name__ == "__main__":
    with clean_exit():
        main()
