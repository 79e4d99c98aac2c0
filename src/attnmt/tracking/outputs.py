"""What the pipeline made, and completing its MLflow run from that alone."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.fingerprints import digest
from attnmt.corpus.config import CleanConfig, CorpusConfig
from attnmt.decoding.config import DecodeConfig
from attnmt.errors import UserError
from attnmt.evaluation.system import SYSTEM, describe_system
from attnmt.model.bundle import Bundle
from attnmt.tracking import runs
from attnmt.tracking.config import RegisterConfig
from attnmt.tracking.store import Store


@dataclass(frozen=True)
class Outputs:
    """The pipeline's model and scores, and the params that led to them.

    `system` names the model, the search settings and the code that were scored.
    """

    corpus: CorpusConfig
    clean: CleanConfig
    decode: DecodeConfig
    register: RegisterConfig
    bundle: Bundle
    system: dict[str, str]
    scores: dict[str, Any]
    signatures: dict[str, str]

    @classmethod
    def read(
        cls,
        corpus: CorpusConfig,
        clean: CleanConfig,
        decode: DecodeConfig,
        register: RegisterConfig,
    ) -> Self:
        """Read the working folder. A damaged model, or scores that are another's, are refused."""
        bundle = Bundle.open(paths.MODEL)
        system = describe_system(bundle, decode)
        if not SYSTEM.is_file() or json.loads(SYSTEM.read_bytes()) != system:
            raise UserError(
                "the scores in reports/ are not those of this model, `decode` section and code: "
                "run the stage `evaluate` first"
            )
        scores, signatures = _report("scores.json"), _report("signatures.json")
        return cls(corpus, clean, decode, register, bundle, system, scores, signatures)

    @property
    def decoding(self) -> str:
        return self.system["decode"]

    @property
    def version_key(self) -> str:
        """What makes a registered version: a change to any part of the system makes another."""
        return digest(self.system)

    @property
    def card_digest(self) -> str:
        """A hash of what the model card says that is not fixed by the model itself."""
        facts = [self.corpus.licence, self.scores, self.signatures]
        return sha256(json.dumps(facts).encode()).hexdigest()

    @cached_property
    def reports_digest(self) -> str:
        contents = [path.read_bytes() for path in _evaluation_files()]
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
        found = runs.find_runs(store, "weights_id", bundle.weights_id)
        run = (
            found[-1]
            if found
            else runs.open_run(store, bundle.training_key, bundle.params, bundle.directions)
        )
        run_id = run.info.run_id
        logged = run.data.tags.get("reports") == outputs.reports_digest
        if logged and client.list_artifacts(run_id, "evaluation"):
            return run_id

        sections = {"corpus": outputs.corpus, "clean": outputs.clean}
        data = {name: section.model_dump(mode="json") for name, section in sections.items()}
        runs.log_params(store, run, data | bundle.params)
        runs.log_history(store, run_id, bundle.history())
        _log_datasets(store, run_id, bundle)
        _log_metrics(store, run_id, outputs)
        for path in _evaluation_files():
            client.log_artifact(run_id, str(path), "evaluation")
        if run.info.status != "FINISHED":
            client.set_terminated(run_id)
        tags = {
            "model_id": bundle.id,
            "weights_id": bundle.weights_id,
            "decode": outputs.decoding,
            **parent_tags(store, bundle),
        }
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
        # The run's own tag names only its latest export.
        tags.setdefault("parent.run_id", str(entries[0].run_id))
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


def _log_metrics(store: Store, run_id: str, outputs: Outputs) -> None:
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
