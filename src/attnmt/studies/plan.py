"""The experiments of a study, each as a full set of params."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attnmt.params import Params
from attnmt.project.presets import defaults, merge, read_preset
from attnmt.project.settings import parse_setting
from attnmt.studies.config import StudiesConfig

Values = dict[str, Any]

# These stay as the user has them. The preset decides the model and its training.
USERS_SECTIONS = ("corpus", "clean", "evaluate", "register", "studies")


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
    overrides = read_preset(preset)
    kept = {name: current[name] for name in USERS_SECTIONS if name in current}
    if "source" in (overrides.get("corpus") or {}):
        kept.pop("corpus", None)
    base = merge(merge(defaults(), kept), overrides)
    for setting in settings:
        base = merge(base, parse_setting(setting))
    variants = VARIANTS[study](Params.parse(base, "the study's params").studies)
    return {
        name: Params.parse(merge(base, change), f"the study's params for {name}")
        for name, change in variants.items()
    }
