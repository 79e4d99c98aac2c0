"""A study from start to end. The project's params, model and aliases stay as they were."""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from attnmt import paths
from attnmt.params import read_yaml
from attnmt.studies.experiments import run_experiments
from attnmt.studies.outcome import read_outcome
from attnmt.studies.overrides import overrides
from attnmt.studies.plan import plan
from attnmt.studies.write_up import write_up

LOGS = Path(".dvc/tmp/studies")


def conduct(root: Path, study: str, preset: str, settings: Sequence[str], jobs: int) -> str:
    """Return the report. Each time gets a name and a folder of its own, so none is lost."""
    current = read_yaml(root / paths.PARAMS)
    variants = plan(study, current, preset, settings)
    name = f"{study}-{time.strftime('%Y%m%d-%H%M%S')}"
    experiments = {
        f"{name}-{variant}": list(overrides(current, params))
        for variant, params in variants.items()
    }
    run_experiments(root, name, experiments, root / LOGS, jobs)

    folder = root / paths.REPORTS / "studies" / name
    folder.mkdir(parents=True)
    with TemporaryDirectory() as scratch:
        outcomes = {
            variant: read_outcome(root, experiment, params, Path(scratch))
            for experiment, (variant, params) in zip(experiments, variants.items(), strict=True)
        }
        report = write_up(study, outcomes, next(iter(variants.values())), folder)
    return f"{report}\n\nTables and plots: {folder}\nIn MLflow (`attnmt ui`): study: {name}"
