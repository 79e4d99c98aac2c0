"""What MLflow's UI shows at a glance: the list of runs, and each registered model's page.

All of it is worked out from the runs and the registry, and written only where it has changed.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attnmt.common.credentials import redact
from attnmt.errors import UserError
from attnmt.tracking import registry, runs
from attnmt.tracking.card import code_span, headline
from attnmt.tracking.naming import chosen_settings, data_hash, varying
from attnmt.tracking.registry import CHALLENGER, CHAMPION
from attnmt.tracking.store import Store
from attnmt.tracking.versions import MAX_DESCRIPTION, WARNINGS, copied_decisions, decisions, is_copy

if TYPE_CHECKING:
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

STATUS = "attnmt.status"
TEST_SET = "attnmt.test_set"
VIEW = "attnmt"
_VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
_MAX_SETTING_COLUMNS = 8
_END = "attnmt rewrites this description down to here."
_HOW_TO_PROMOTE = (
    "`attnmt promote VERSION` moves `@champion`, and `attnmt rollback` moves it back. MLflow's "
    f'"Promote model" button only copies a version: it judges nothing and moves no alias. {_END}'
)


def refresh_overview(store: Store) -> None:
    """Bring the overview up to date. A failure is reported, and stops nothing: not a rollback."""
    from mlflow import MlflowException

    if not store.is_read_only:
        try:
            with store.lock("overview"):
                _refresh(store)
        except (UserError, MlflowException) as error:
            print(redact(f"attnmt: MLflow's pages are not up to date: {error}"), file=sys.stderr)


def _refresh(store: Store) -> None:
    standings: dict[str, list[str]] = defaultdict(list)
    for model in registry.registered_models(store):
        versions = registry.versions(store, model.name)
        aliases = registry.aliases(store, model.name)
        for number, entry in sorted(versions.items()):
            _describe_version(store, entry)
            held = [alias for alias in aliases if aliases[alias] == number]
            # The champion comes first, where versions share a run.
            place = 0 if CHAMPION in held else len(standings[str(entry.run_id)])
            standings[str(entry.run_id)].insert(place, _standing(entry, held))
        _describe_model(store, model, {alias: versions[n] for alias, n in aliases.items()})

    all_runs = [run for run in runs.rename_runs(store) if "training_key" in run.data.tags]
    for run in all_runs:
        warnings = [key for key in WARNINGS if key in run.data.tags]
        status = "; ".join(standings[run.info.run_id] or warnings)
        for key, value in {STATUS: status, TEST_SET: data_hash(run, "test")[:8]}.items():
            if value and run.data.tags.get(key) != value:
                store.client.set_tag(run.info.run_id, key, value)
            elif not value and key in run.data.tags:
                store.client.delete_tag(run.info.run_id, key)
    _save_view(store, all_runs)


def _standing(entry: ModelVersion, aliases: Sequence[str]) -> str:
    """Such as "@champion v3: against v1: significantly better"."""
    words = [*(f"@{alias}" for alias in aliases), f"v{entry.version}"]
    words += [key for key in WARNINGS if key in entry.tags]
    if is_copy(entry):
        words.append("(a copy)")
    why = entry.tags.get("broken", "")
    if CHAMPION in aliases:
        why = _why_champion(entry)
    elif not why and (decided := decisions(entry)):
        is_former = not decided[-1].startswith(("refused", "rolled back"))
        why = "a former champion" if is_former else decided[-1]
    why = re.sub(r"^promoted (?=against)|(?<=against v)ersion ", "", why.partition("\n")[0])
    return ": ".join(filter(None, [" ".join(words), why[:300]]))


def _why_champion(entry: ModelVersion) -> str:
    last = ["", *decisions(entry)][-1]
    if last and not last.startswith(("refused", "rolled back")):
        return last
    return "no promotion is on record: the alias was set by hand, or recovered."


def _describe_version(store: Store, entry: ModelVersion) -> None:
    """Give a headline to a card without one, and take from a copy what is not its own."""
    for key in copied_decisions(entry):
        store.client.delete_model_version_tag(entry.name, entry.version, key)
    text = entry.description or ""
    if is_copy(entry) and not text:
        text = f"A copy of {code_span(entry.source)}, which has its card."
    elif text.startswith("### Model") and {"directions", "decode"} <= entry.tags.keys():
        directions = [each.partition("-")[::2] for each in entry.tags["directions"].split(",")]
        scores, decode = {"bleu": float(entry.tags["test_bleu"])}, json.loads(entry.tags["decode"])
        text = f"{headline(directions, scores, decode)}\n\n{text}"
    if text != (entry.description or "") and len(text) <= MAX_DESCRIPTION:
        entry.description = text
        store.client.update_model_version(entry.name, entry.version, text)


def _describe_model(store: Store, model: RegisteredModel, held: Mapping[str, ModelVersion]) -> None:
    """Say which version is the champion and why. Whatever the user wrote stays, below that."""
    paragraphs = [] if CHAMPION in held else ["**No version is the champion.**"]
    for alias in (CHAMPION, CHALLENGER):
        if entry := held.get(alias):
            line = (entry.description or "").partition("\n")[0][:300]
            why = _why_champion(entry) if alias == CHAMPION else ["", *decisions(entry)][-1]
            reasons = [code_span(each) for each in why[:1500].splitlines()] or ["Not judged yet."]
            title = f"**The {alias} is version {entry.version}:** {line}"
            paragraphs.append("  \n".join([title, *reasons]))
    before = model.description or ""
    own = before.partition(_END)[2] if _END in before else before and f"\n\n{before}"
    text = "\n\n".join([*paragraphs, _HOW_TO_PROMOTE]) + own
    if text != before and len(text) <= MAX_DESCRIPTION:
        store.client.update_registered_model(model.name, text)


def _save_view(store: Store, all_runs: Sequence[Run]) -> None:
    """Save the view that `attnmt ui` links to: best first, with scores, status and what varies."""
    metrics = {key for run in all_runs for key in run.data.metrics if key.startswith("BLEU ")}
    widths = {_column("metrics", key): 95 for key in ["test_bleu", *sorted(metrics), "test_chrf"]}
    if len({data_hash(run, "test") for run in all_runs} - {""}) > 1:
        widths[_column("tags", TEST_SET)] = 130
    widths[_column("tags", STATUS)] = 480
    settings = list(varying(chosen_settings(all_runs)))[:_MAX_SETTING_COLUMNS]
    widths |= {_column("params", key): 130 for key in settings}
    name = _column("attributes", "Run Name")
    state: dict[str, Any] = {
        "orderByKey": _column("metrics", "test_bleu"),
        "orderByAsc": False,
        "selectedColumns": list(widths),
        "columnOrder": [name, "runDateAndNestInfo", *widths],
        "columnWidths": widths | {name: 270, "runDateAndNestInfo": 140},
        "runsHiddenMode": "SHOW_ALL",
    }
    experiment = store.client.get_experiment(store.experiment_id())
    view = {"name": "Best first", "createdAt": experiment.creation_time, "state": json.dumps(state)}
    if experiment.tags.get(_VIEW_TAG) != (value := json.dumps(view)):
        store.client.set_experiment_tag(experiment.experiment_id, _VIEW_TAG, value)


def _column(kind: str, key: str) -> str:
    return f"{kind}.`{key}`"
