"""A study's variants, as whole params. All are checked here, so that none fails after hours."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

from ruamel.yaml import YAML, YAMLError

from attnmt.errors import UserError
from attnmt.params import Params, StudiesConfig
from attnmt.project.edit import parse_setting
from attnmt.project.presets import USERS_SECTIONS, defaults, merge, read_preset, switch_preset

MAX_EXPERIMENTS = 200
_TRANSFORMER = {
    "encoder": "self_attention",
    "encoder_layers": 2,
    "decoder": "self_attention",
    "attention": "multi_head",
}

type Values = dict[str, Any]


def plan(
    study: str, current: Mapping[str, Any], preset: str, settings: Sequence[str]
) -> dict[str, Params]:
    """Params by variant, for one of the ready-made `STUDIES`."""
    # Unlike a run, these drop any parent and word vectors, which would fix the model's shape.
    kept = {name: current[name] for name in USERS_SECTIONS if name in current}
    base = _with_settings(merge(merge(defaults(), kept), read_preset(preset)), settings)
    return _parse(base, STUDIES[study](Params.parse(base, "the study's params").studies))


def plan_grid(
    grid: Mapping[str, Sequence[Any]],
    current: Mapping[str, Any],
    preset: str | None,
    settings: Sequence[str],
) -> dict[str, Params]:
    """Params for each combination of the `grid`'s values. All else is the project's own."""
    if preset:
        current = switch_preset(current, {}, preset)[0]
    known = {name: section for name, section in current.items() if name in defaults()}
    base = _with_settings(merge(defaults(), known), settings)
    changes = {}
    for values in product(*grid.values()):
        change: Values = {}
        for name, value in zip(grid, values, strict=True):
            section, _, key = name.partition(".")
            change = merge(change, {section: {key: value}})
        changes[", ".join(map(_show, values)) or "params.yaml"] = change
        require_few(len(changes))
    variants = _parse(base, changes)
    fixed = [name for name in grid if name.startswith("model.")]
    if fixed and all(params.tokenize.parent is not None for params in variants.values()):
        raise UserError(f"{fixed[0]} cannot vary, as tokenize.parent fixes the model's settings")
    return variants


def parse_grid(options: Sequence[str]) -> dict[str, list[Any]]:
    """`model.width=128,256` gives {"model.width": [128, 256]}. The values are a YAML list's."""
    grid = {}
    for option in options:
        name, _, text = (part.strip() for part in option.partition("="))
        try:
            values = YAML(typ="safe").load(f"[{text}]")
        except YAMLError, ValueError:
            values = None
        if "." not in name or not isinstance(values, list) or len(values) < 2:
            raise UserError(
                "--vary takes section.key= and two or more values, such as model.width=128,256, "
                f"not {option!r}"
            )
        if name in grid or len(set(map(_show, values))) < len(values):
            raise UserError(f"--vary {option}: give each key once, and each of its values once")
        grid[name] = values
    return grid


def with_seeds(params: Params, count: int) -> list[Params]:
    """The params with `train.seed` as it is, and with each of the next seeds."""
    seeds = range(params.train.seed, params.train.seed + count)
    trains = (params.train.model_copy(update={"seed": seed}) for seed in seeds)
    return [params.model_copy(update={"train": train}) for train in trains]


def require_few(experiments: int) -> None:
    if experiments > MAX_EXPERIMENTS:
        raise UserError(f"a study may have {MAX_EXPERIMENTS} experiments at most, seeds included")


def _sizes(config: StudiesConfig) -> dict[str, Values]:
    return {str(size or "all"): {"clean": {"max_train_pairs": size}} for size in config.sizes}


def _attention(config: StudiesConfig) -> dict[str, Values]:
    # Without attention the summary is all that the decoder gets, so each recurrent one is given it.
    models: Values = {
        kind: {"attention": kind, "start_from_summary": True} for kind in config.attention
    }
    if "transformer" in models:
        models["transformer"] = _TRANSFORMER
    return {name: {"model": model} for name, model in models.items()}


STUDIES: dict[str, Callable[[StudiesConfig], dict[str, Values]]] = {
    "size": _sizes,
    "attention": _attention,
}


def _with_settings(base: Values, settings: Sequence[str]) -> Values:
    for setting in settings:
        base = merge(base, parse_setting(setting))
    return base


def _parse(base: Values, changes: Mapping[str, Values]) -> dict[str, Params]:
    return {
        name: Params.parse(merge(base, change), f"the study's params for {name}")
        for name, change in changes.items()
    }


def _show(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
