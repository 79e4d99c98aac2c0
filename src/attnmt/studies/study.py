"""A study from start to end. The project's params, model and aliases stay as they were."""

import re
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from attnmt import paths
from attnmt.common.section import read_yaml
from attnmt.params import Params
from attnmt.studies.experiments import overrides, run_experiments
from attnmt.studies.outcome import read_outcome
from attnmt.studies.plan import STUDIES, require_few, with_seeds
from attnmt.studies.write_up import write_up

LOGS = Path(".dvc/tmp/studies")


def run_study(root: Path, study: str, variants: Mapping[str, Params], seeds: int, jobs: int) -> str:
    """Run each variant with each seed, and return the report, which gets a folder of its own.

    `study` says what varies: a ready-made study's name, or the keys.
    """
    require_few(len(variants) * seeds)
    name = f"{_slug(study)}-{time.strftime('%Y%m%d-%H%M%S')}"
    runs: dict[str, dict[str, Params]] = {}
    for number, (variant, params) in enumerate(variants.items(), 1):
        # Two values may have one slug, so the number tells them apart.
        label = variant if study in STUDIES else _slug(f"{number} {variant}")
        runs[variant] = {
            f"{name}-{label}" + f"-seed{each.train.seed}" * (seeds > 1): each
            for each in with_seeds(params, seeds)
        }
    current = read_yaml(root / paths.PARAMS)
    experiments = {
        experiment: list(overrides(current, params))
        for group in runs.values()
        for experiment, params in group.items()
    }
    run_experiments(root, name, experiments, root / LOGS, jobs)

    folder = root / paths.REPORTS / "studies" / name
    folder.mkdir(parents=True)
    with TemporaryDirectory() as scratch:
        outcomes = {
            variant: [read_outcome(root, *run, Path(scratch)) for run in group.items()]
            for variant, group in runs.items()
        }
        report = write_up(study, outcomes, folder)
    return f"{report}\n\nTables and plots: {folder}\nIn MLflow (`attnmt ui`): study: {name}"


def _slug(text: str) -> str:
    """The text in a form that can be part of the name of a git reference and of a file."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text)[:60].strip("-")
