"""A study from start to end. The project's params, model and aliases stay as they were."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from attnmt import paths
from attnmt.common.section import read_yaml
from attnmt.params import Params, StudiesConfig
from attnmt.project.edit import parse_setting
from attnmt.project.presets import USERS_SECTIONS, defaults, merge, read_preset
from attnmt.project.record import require_matching_package
from attnmt.studies.experiments import overrides, run_experiments
from attnmt.studies.outcome import read_outcome
from attnmt.studies.write_up import write_up

LOGS = Path(".dvc/tmp/studies")

Values = dict[str, Any]


def run_study(root: Path, study: str, preset: str, settings: Sequence[str], jobs: int) -> str:
    """Run a study and return its report, which gets a folder of its own each time."""
    require_matching_package(root)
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


def _sizes(config: StudiesConfig) -> dict[str, Values]:
    return {str(size or "all"): {"clean": {"max_train_pairs": size}} for size in config.sizes}


def _attention(config: StudiesConfig) -> dict[str, Values]:
    # Without attention the summary is all that the decoder gets, so every variant is given it.
    return {
        kind: {"model": {"attention": kind, "start_from_summary": True}}
        for kind in config.attention
    }


VARIANTS: dict[str, Callable[[StudiesConfig], dict[str, Values]]] = {
    "size": _sizes,
    "attention": _attention,
}


def plan(
    study: str, current: Mapping[str, Any], preset: str, settings: Sequence[str]
) -> dict[str, Params]:
    """Params by variant. All are checked here, so that none fails after others have trained."""
    # Unlike a run, a study drops any parent and word vectors, which would fix the model's shape.
    kept = {name: current[name] for name in USERS_SECTIONS if name in current}
    base = merge(merge(defaults(), kept), read_preset(preset))
    for setting in settings:
        base = merge(base, parse_setting(setting))
    variants = VARIANTS[study](Params.parse(base, "the study's params").studies)
    return {
        name: Params.parse(merge(base, change), f"the study's params for {name}")
        for name, change in variants.items()
    }
