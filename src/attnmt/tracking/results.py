"""Completing a run with its data, scores and reports, from what the pipeline left on disk.

A run holds the scores of one system: a model, its `decode` settings and the code that translates.
The first system of a model takes the run that trained it. A later one, such as a new beam size,
gets a run of its own with the same curves, so no version's scores are ever overwritten.
"""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.files import sha256
from attnmt.common.pairs import count_pairs, named_sets
from attnmt.model.bundle import Bundle
from attnmt.tracking import runs
from attnmt.tracking.methods import effects, method_tags
from attnmt.tracking.outputs import Outputs, report_files
from attnmt.tracking.store import Store
from attnmt.tracking.versions import WARNINGS

if TYPE_CHECKING:
    from mlflow.entities import Run

# Of the data that is not in data/clean.
_PLACES = {kind: paths.SYNTHETIC / f"{kind}.tsv" for kind in ("back_translated", "distilled")}
_PLACES["replay"] = paths.PARENT


def complete_run(store: Store, outputs: Outputs) -> str:
    """Log whatever the system's run lacks, making the run if need be, and return its id."""
    bundle, client = outputs.bundle, store.client

    with store.lock("runs"):
        runs.close_abandoned_runs(store)
        run = _claim_run(store, outputs)
        run_id = run.info.run_id
        logged = run.data.tags.get("reports") == outputs.reports_digest
        if logged and client.list_artifacts(run_id, "evaluation"):
            return run_id

        sections = {"corpus": outputs.corpus, "clean": outputs.clean, "decode": outputs.decode}
        params = {name: section.model_dump(mode="json") for name, section in sections.items()}
        asked = runs.asked_params()
        for kind, name in {"back_translated": "reverse", "distilled": "synthesize"}.items():
            params |= {name: asked.get(name, {})} if kind in bundle.data else {}
        runs.log_params(store, run, params | bundle.params, asked)
        runs.log_history(store, run_id, bundle.history())
        log_datasets(store, run_id, bundle.data | _named_data())
        log_scores(store, run_id, bundle, outputs.scores, outputs.training)
        methods = method_tags(store, outputs)
        _log_reports(store, run_id, effects(methods))
        if run.info.status != "FINISHED":
            client.set_terminated(run_id)
        tags = {
            "model_id": bundle.id,
            "decode": outputs.decoding,
            **outputs.warnings,
            **lineage_tags(store, bundle),
            **methods,
        }
        for key in {"heartbeat", "process", *WARNINGS} & run.data.tags.keys():
            client.delete_tag(run_id, key)
        # The digest goes last: it says that all the rest arrived.
        for key, value in (tags | {"reports": outputs.reports_digest}).items():
            client.set_tag(run_id, key, value)
        return run_id


def _claim_run(store: Store, outputs: Outputs) -> Run:
    """The system's run, even if it was deleted; or else the model's unscored run, or a new one."""
    from mlflow.entities import RunTag

    bundle = outputs.bundle
    if found := runs.find_runs(store, "system", outputs.version_key, deleted=True):
        run = found[-1]
        if run.info.lifecycle_stage == "deleted":
            store.client.restore_run(run.info.run_id)
        return run
    trained = runs.find_runs(store, "weights_id", bundle.weights_id)
    unscored = [run for run in trained if {"system", "model_id"}.isdisjoint(run.data.tags)]
    if not unscored:
        unscored = [runs.open_run(store, bundle.training_key, bundle.params, bundle.directions)]
    tags = [RunTag("system", outputs.version_key), RunTag("weights_id", bundle.weights_id)]
    store.client.log_batch(unscored[-1].info.run_id, tags=tags)
    return unscored[-1]


def lineage_tags(store: Store, bundle: Bundle) -> dict[str, str]:
    """The models that this one learnt from: its `parent`, `reverse` model and each `teacher`."""
    models = {"parent": bundle.parent} if bundle.parent else {}
    for kind, name in {"back_translated": "reverse", "distilled": "teacher"}.items():
        made_by = bundle.data.get(kind, {}).get("made_by", ())
        models |= {name + f"_{n}" * (n > 1): model for n, model in enumerate(made_by, 1)}
    return {
        f"{name}.{key}": value
        for name, model in models.items()
        for key, value in _identify(store, model).items()
    }


def _identify(store: Store, model: Mapping[str, Any]) -> dict[str, str]:
    """An alias moves on, so a model's run and version are found by its content."""
    tags = {"ref": redact(str(model["ref"] or paths.REVERSE)), "model_id": model["id"]}
    query = f"tags.model_id = '{model['id']}'"
    if found := store.client.search_runs([store.experiment_id()], query):
        tags["run_id"] = found[-1].info.run_id
    if entries := store.client.search_model_versions(query, order_by=["version_number"]):
        tags["version"] = f"models:/{entries[0].name}/{entries[0].version}"
        tags.setdefault("run_id", str(entries[0].run_id))
    return tags


def _named_data() -> dict[str, dict[str, Any]]:
    return {
        f"{split}/{name}": {"sha256": sha256(path), "pairs": count_pairs(path)}
        for split in ("dev", "test")
        for name, path in named_sets(paths.CLEAN, split).items()
    }


def log_datasets(store: Store, run_id: str, data: Mapping[str, Mapping[str, Any]]) -> None:
    """Log each split, and each named set such as `test/news`, with its hash and size."""
    from mlflow.entities import Dataset, DatasetInput, InputTag

    inputs = [
        DatasetInput(
            Dataset(
                name=name,
                digest=facts["sha256"][:32],  # MLflow allows 36 characters.
                source_type="local",
                source=json.dumps({"uri": str(_PLACES.get(name, paths.CLEAN / f"{name}.tsv"))}),
                profile=json.dumps({"num_rows": facts["pairs"], "sha256": facts["sha256"]}),
            ),
            [InputTag("mlflow.data.context", name.partition("/")[0])],
        )
        for name, facts in data.items()
    ]
    store.client.log_inputs(run_id, inputs)


def log_scores(
    store: Store,
    run_id: str,
    bundle: Bundle,
    scores: Mapping[str, Any],
    training: Mapping[str, Any],
) -> None:
    """Log the main figures, at the last step. The others are in the run's scores.json.

    MLflow lists metrics by name, capitals first. So each test set's scores are logged as `BLEU`
    and `chrF`, and the first set's also under the `test_` names, which never vary.
    """
    from mlflow.entities import Metric
    from mlflow.utils.time import get_current_time_millis

    figures = {f"test_{key}": scores[key] for key in ("bleu", "bleu_ci", "chrf")}
    figures |= {f"summary_{key}": training.get(key) for key in ("seconds", "parameters")}
    sets = {f" {name}": each for name, each in scores.get("sets", {}).items()} or {"": scores}
    sets |= {f" {name}": each for name, each in scores.get("directions", {}).items()}
    for name, each in sets.items():
        figures |= {f"BLEU{name}": each["bleu"], f"chrF{name}": each["chrf"]}
    for name, each in scores.get("dev_sets", {}).items():
        figures |= {f"dev_bleu {name}": each["bleu"], f"dev_chrf {name}": each["chrf"]}
    step = max((int(row["step"]) for row in bundle.history()), default=0)
    now = get_current_time_millis()
    metrics = [Metric(k, float(v), now, step) for k, v in figures.items() if v is not None]
    store.client.log_batch(run_id, metrics=metrics)


def _log_reports(store: Store, run_id: str, verdicts: list[str]) -> None:
    """Log the reports, and the pictures again at the top: MLflow compares only the files there."""
    with tempfile.TemporaryDirectory() as draft:
        for path, folder in report_files():
            Path(draft, folder).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, Path(draft, folder, path.name))
            if path.suffix == ".png":
                name = f"{folder}/{path.name}".removeprefix("evaluation/").replace("/", "_")
                shutil.copyfile(path, Path(draft, name))
        if verdicts:
            with Path(draft, "evaluation/report.md").open("a", encoding="utf-8") as report:
                print("\n## Methods", *verdicts, sep="\n\n", file=report)
        store.client.log_artifacts(run_id, draft)
