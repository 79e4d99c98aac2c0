"""Run names that begin with what sets each run apart, such as `width=256 seed=2 | es-en ...`.

That depends on the other runs, so names are worked out again whenever a run is added.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attnmt.common.pairs import Directions

if TYPE_CHECKING:
    from mlflow.entities import Run

SEPARATOR = " | "
BASELINE = "baseline"
DERIVED = "derived."  # Begins the tag for a value that attnmt chose.
MAX_NAME = 250  # The width of MLflow's column.
_MAX_LABEL = 80
_MAX_VALUE = 24

Settings = Mapping[str, str]


def base_name(training_key: str, params: Mapping[str, Any], directions: Directions) -> str:
    """Such as "es-en lstm-192 multi_head 3000 steps 1f0c9a", after DVC's name for an experiment."""
    decoder = params.get("model.decoder", "recurrent")
    parts = [
        os.environ.get("DVC_EXP_NAME"),
        ",".join("-".join(direction) for direction in directions),
        f"{params['model.cell'] if decoder == 'recurrent' else decoder}-{params['model.width']}",
        params["model.attention"],
        params.get("train.steps") and f"{params['train.steps']} steps",
        params.get("tokenize.parent") and "fine-tuned",
    ]
    room = MAX_NAME - _MAX_LABEL - len(SEPARATOR) - 7
    return f"{' '.join(filter(None, parts))[:room]} {training_key[:6]}"


def new_names(runs: Sequence[Run]) -> dict[str, str]:
    """The new name of each run whose name is out of date. One renamed by hand keeps its name."""
    groups: dict[str | None, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.info.start_time):
        if "training_key" in run.data.tags and run.data.params:
            groups[run.data.tags.get("study")].append(run)
    names = {}
    for study, group in groups.items():
        found = labels(chosen_settings(group), every_setting=study is not None)
        for run, label in zip(group, _without_repeats(group, found), strict=True):
            base = run.info.run_name.rpartition(SEPARATOR)[2]
            name = label[:_MAX_LABEL] + SEPARATOR + base if len(group) > 1 else base
            if base.endswith(run.data.tags["training_key"][:6]) and name != run.info.run_name:
                names[run.info.run_id] = name
    return names


def chosen_settings(runs: Sequence[Run]) -> list[Settings]:
    """Each run's params. A run without `derived.` tags, as of attnmt 0.1, has attnmt's choices
    among them, so it gives none for a setting that another run left to attnmt.
    """
    derived = [{key for key in run.data.tags if key.startswith(DERIVED)} for run in runs]
    ever = set().union(*derived)
    return [
        {k: v for k, v in run.data.params.items() if own or DERIVED + k not in ever}
        for run, own in zip(runs, derived, strict=True)
    ]


def varying(all_settings: Sequence[Settings]) -> dict[str, Counter[str]]:
    """Each setting that has several values, with how many runs have each."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in all_settings:
        for key, value in each.items():
            counts[key][value] += 1
    return {key: values for key, values in sorted(counts.items()) if len(values) > 1}


def labels(all_settings: Sequence[Settings], every_setting: bool = False) -> list[str]:
    """For each run, its settings that are not the most common, the rarest first.

    Of values that are equally common, the earliest run's counts as the most common.
    """
    counts = varying(all_settings)
    last_parts = Counter(key.rpartition(".")[2] for key in counts)
    result = []
    for each in all_settings:
        keys = [
            key
            for key, values in counts.items()
            if key in each and (every_setting or each[key] != values.most_common(1)[0][0])
        ]
        if not every_setting:
            keys.sort(key=lambda key: counts[key][each[key]])
        words = []
        for key in keys:
            last = key.rpartition(".")[2]
            words.append(f"{last if last_parts[last] == 1 else key}={_short(each[key])}")
        result.append(" ".join(words) or BASELINE)
    return result


def _short(value: str) -> str:
    """A value without its folders and punctuation, and of a long one the end."""
    words = [
        word.rstrip("/").rpartition("/")[2] for word in re.findall(r"[^\s'\"\[\]{},|]+", value)
    ]
    text = "null" if value == "None" else ",".join(words) or "[]"
    return text if len(text) <= _MAX_VALUE else "…" + text[1 - _MAX_VALUE :]


def _without_repeats(runs: Sequence[Run], found: Sequence[str]) -> list[str]:
    """Tell runs with the same settings apart by their data or, failing that, as later runs."""
    first: dict[str, Run] = {}
    repeats: Counter[str] = Counter()
    result = []
    for run, label in zip(runs, found, strict=True):
        data, earlier = data_hash(run, "train"), data_hash(first.setdefault(label, run), "train")
        if data and earlier and data != earlier:
            label = f"data={data[:6]} {label}".removesuffix(f" {BASELINE}")
        repeats[label] += 1
        result.append(label if repeats[label] == 1 else f"#{repeats[label]} {label}")
    return result


def data_hash(run: Run, split: str) -> str:
    """The hash of the run's `train`, `dev` or `test` set, or "" before it is logged."""
    datasets = [each.dataset for each in run.inputs.dataset_inputs] if run.inputs else []
    return next((dataset.digest for dataset in datasets if dataset.name == split), "")
