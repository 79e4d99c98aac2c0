"""What the pipeline made, and completing its MLflow run from that alone."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.model.bundle import Bundle
from attnmt.params import Params
from attnmt.tracking import runs
from attnmt.tracking.store import Store


@dataclass(frozen=True)
class Outputs:
    params: Params
    bundle: Bundle
    scores: dict[str, Any]
    signatures: dict[str, str]

    @classmethod
    def read(cls, params: Params) -> Self:
        """From the working folder. A damaged model is refused here, before anything is logged."""
        bundle = Bundle.open(paths.MODEL)
        return cls(params, bundle, _report("scores.json"), _report("signatures.json"))

    @property
    def decoding(self) -> str:
        return self.params.decode.model_dump_json()

    @property
    def version_key(self) -> str:
        """What makes a registered version: the model, and how it is searched."""
        return sha256((self.bundle.id + self.decoding).encode()).hexdigest()

    @property
    def card_digest(self) -> str:
        """Of what the model card says that is not fixed by the model itself."""
        facts = [self.params.corpus.licence, self.scores, self.signatures]
        return sha256(json.dumps(facts).encode()).hexdigest()

    @cached_property
    def reports_digest(self) -> str:
        contents = [self.decoding.encode(), *(path.read_bytes() for path in _evaluation_files())]
        return sha256(b"".join(contents)).hexdigest()


def _evaluation_files() -> list[Path]:
    files = sorted(path for path in paths.REPORTS.glob("evaluation/*") if path.is_file())
    return [*files, paths.REPORTS / "scores.json", paths.REPORTS / "signatures.json"]


def _report(name: str) -> dict[str, Any]:
    return json.loads((paths.REPORTS / name).read_bytes())


def complete_run(store: Store, outputs: Outputs) -> str:
    """Log whatever the model's run lacks, making the run if need be, and return its id."""
    bundle, client = outputs.bundle, store.client

    with store.lock("runs"):
        runs.close_abandoned_runs(store)
        found = runs.find_runs(store, "model_id", bundle.id)
        run = (
            found[-1]
            if found
            else runs.open_run(store, bundle.training_key, bundle.params, bundle.directions)
        )
        run_id = run.info.run_id
        logged = run.data.tags.get("reports") == outputs.reports_digest
        if logged and client.list_artifacts(run_id, "evaluation"):
            return run_id

        data = outputs.params.model_dump(mode="json", include={"corpus", "clean"})
        runs.log_params(store, run, data | bundle.params)
        runs.log_history(store, run_id, bundle.history())
        _log_datasets(store, run_id, bundle)
        _log_figures(store, run_id, outputs)
        for path in _evaluation_files():
            client.log_artifact(run_id, str(path), "evaluation")
        if run.info.status != "FINISHED":
            client.set_terminated(run_id)
        tags = {"model_id": bundle.id, "decode": outputs.decoding, **parent_tags(store, bundle)}
        # The digest goes last: it says that all the rest arrived.
        for key, value in (tags | {"reports": outputs.reports_digest}).items():
            client.set_tag(run_id, key, value)
        return run_id


def parent_tags(store: Store, bundle: Bundle) -> dict[str, str]:
    """Where a fine-tuned model began. An alias moves on, so the parent is found by its content."""
    if not bundle.parent:
        return {}
    model_id = bundle.parent["id"]
    tags = {"parent.ref": redact(str(bundle.parent["ref"])), "parent.model_id": model_id}
    query = f"tags.model_id = '{model_id}'"
    if found := store.client.search_runs([store.experiment_id()], query):
        tags["parent.run_id"] = found[-1].info.run_id
    if entries := store.client.search_model_versions(query, order_by=["version_number"]):
        tags["parent.version"] = f"models:/{entries[0].name}/{entries[0].version}"
    return tags


def _log_datasets(store: Store, run_id: str, bundle: Bundle) -> None:
    from mlflow.entities import Dataset, DatasetInput, InputTag

    inputs = [
        DatasetInput(
            Dataset(
                name=split,
                digest=facts["sha256"][:32],  # MLflow allows 36 characters.
                source_type="local",
                source=json.dumps({"uri": str(Path(paths.CLEAN, f"{split}.tsv"))}),
                profile=json.dumps({"num_rows": facts["pairs"], "sha256": facts["sha256"]}),
            ),
            [InputTag("mlflow.data.context", split)],
        )
        for split, facts in bundle.data.items()
    ]
    store.client.log_inputs(run_id, inputs)


def _log_figures(store: Store, run_id: str, outputs: Outputs) -> None:
    """Test scores and training's summary, at the last step. MLflow shows the newest evaluation."""
    from mlflow.entities import Metric
    from mlflow.utils.time import get_current_time_millis

    figures = dict(runs.flatten(outputs.scores, "test_"))
    figures |= runs.flatten(_report("train.json"), "summary_")
    step = max((int(row["step"]) for row in outputs.bundle.history()), default=0)
    now = get_current_time_millis()
    metrics = [
        Metric(key, float(value), now, step)
        for key, value in figures.items()
        if isinstance(value, int | float)
    ]
    store.client.log_batch(run_id, metrics=metrics)
