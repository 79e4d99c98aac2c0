"""`attnmt run`: edit params.yaml, then become `dvc repro`."""

import json
import math
import os
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from attnmt import paths
from attnmt.commands.options import add_settings
from attnmt.errors import UserError

if TYPE_CHECKING:
    from attnmt.params import Params

_BUDGET_KEYS = ("train.steps", "train.epochs", "train.batch_tokens", "train.validations")
# Of --minutes, for the model that back-translates.
_REVERSE_SHARE = 0.35


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--preset",
        metavar="NAME",
        help="start from the defaults with this preset's overrides: a name or a YAML file",
    )
    add_settings(parser, "in params.yaml")
    parser.add_argument(
        "--minutes",
        type=float,
        metavar="N",
        help="time this machine, and set the width and budget to end the whole run in this time",
    )
    parser.add_argument("--force", action="store_true", help="run every stage, changed or not")
    parser.add_argument(
        "--no-run",
        action="store_true",
        help="only write params.yaml; --minutes still runs the stages before train",
    )


def run(args: Namespace) -> None:
    started = time.monotonic()
    from attnmt.project.dvc import DVC, dvc_environment, require_project, reserve
    from attnmt.project.record import require_matching_package

    given = {setting.partition("=")[0].strip() for setting in args.settings or ()}
    if args.minutes is not None:
        if not 0 < args.minutes < math.inf:
            raise UserError("--minutes must be a number above 0")
        if clash := given.intersection(_BUDGET_KEYS):
            raise UserError(f"--minutes chooses {', '.join(sorted(clash))}: give one or the other")
    root, repro = require_project(), [*DVC, "repro", *["--force"] * args.force]
    with reserve(root):
        require_matching_package(root)
        if args.preset or args.settings or args.minutes:
            _edit(args.preset, args.settings or (), _require_one_process if args.minutes else None)
        keep_width = "model.width" in given or _sets_width(args.preset)
        os.chdir(root)
        if args.minutes:
            if _needs_reverse_budget():
                _repro([*repro, "clean"])
                _edit(None, _reverse_settings(started + _REVERSE_SHARE * 60 * args.minutes))
            _repro([*repro, "tokenize"])
            _edit(None, _settings_for(started + 60 * args.minutes, keep_width))
            repro += ["--downstream", "train"] * args.force
        if not args.no_run:
            # Replacing this process leaves signals and the exit status to DVC.
            os.execve(DVC[0], repro, dvc_environment())


def _repro(command: list[str]) -> None:
    from attnmt.project.dvc import dvc_environment

    if status := subprocess.call(command, env=dvc_environment()):
        sys.exit(status)


def _require_one_process(params: Params) -> None:
    if params.train.devices * params.train.nodes > 1:
        raise UserError("--minutes times one process: set train.devices and train.nodes to 1")


def _edit(
    preset: str | None, settings: Sequence[str], check: Callable[[Params], None] | None = None
) -> None:
    from attnmt.project.edit import edit_params

    for change in edit_params(paths.project_root() / paths.PARAMS, preset, settings, check):
        print(f"{paths.PARAMS}: {change}", flush=True)


def _sets_width(preset: str | None) -> bool:
    from attnmt.project.presets import read_preset

    return bool(preset and "width" in read_preset(preset).get("model", {}))


def _needs_reverse_budget() -> bool:
    from attnmt.params import load_params

    params = load_params()
    return bool(params.corpus.monolingual and params.reverse.model is params.reverse.steps is None)


def _reverse_settings(deadline: float) -> list[str]:
    """The `-S` settings with which the reverse stage ends at about `deadline`."""
    # Of the stages' fixed work, the reverse stage has about half.
    import_seconds = _import_seconds() / 2
    from attnmt.model.config import ModelSettings
    from attnmt.params import load_params
    from attnmt.stages.reverse import reversed_inputs
    from attnmt.training.config import TrainConfig
    from attnmt.training.recipe import USUAL_BATCH_TOKENS
    from attnmt.training.time_limit import fit_to_deadline

    reverse = load_params().reverse
    model, train = ModelSettings(width=reverse.width), TrainConfig(device=reverse.device)
    with reversed_inputs(reverse) as folder:
        found = fit_to_deadline(
            folder / "ids", model, train, deadline, import_seconds, not reverse.width
        )
    tokens = (found["train.steps"] or 0) * (found["train.batch_tokens"] or 0)
    width = found.get("model.width", reverse.width)
    return [f"reverse.width={width}", f"reverse.steps={math.ceil(tokens / USUAL_BATCH_TOKENS)}"]


def _settings_for(deadline: float, keep_width: bool) -> list[str]:
    """The `-S` settings with which the rest of the pipeline ends at about `deadline`."""
    import_seconds = _import_seconds()
    from attnmt.params import load_params
    from attnmt.training.time_limit import fit_to_deadline

    params = load_params()
    train = params.train
    # A parent and word vectors each fix the width.
    keep_width |= any([params.tokenize.parent, train.source_vectors, train.target_vectors])
    values = fit_to_deadline(
        paths.TOKENIZED, params.model, train, deadline, import_seconds, not keep_width
    )
    return [f"{key}={json.dumps(value)}" for key, value in values.items()]


@cache
def _import_seconds() -> float:
    """Import the training code, and time that: it tells how quick the stages' fixed work is."""
    from tqdm import tqdm

    # Its own lock is a named semaphore, which would be reported as leaked once DVC replaces this.
    tqdm.set_lock(threading.RLock())
    print("Timing this machine.", file=sys.stderr)
    started, cpu_started = time.monotonic(), time.process_time()
    import_module("attnmt.training.time_limit")
    # A busy machine slows the later stages too, but a cold disk slows only this first import.
    return min(time.monotonic() - started, 3 * (time.process_time() - cpu_started))
