"""The register stage. DVC cannot see MLflow's store, so it always runs, and adds what it lacks."""

import json
import os
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from filelock import Timeout

from attnmt import paths
from attnmt.common.files import write_json
from attnmt.corpus.config import CleanConfig, CorpusConfig
from attnmt.decoding.config import DecodeConfig
from attnmt.errors import UserError
from attnmt.project.record import require_matching_package
from attnmt.tracking import runs
from attnmt.tracking.config import RegisterConfig
from attnmt.tracking.lineage import require_current_stages
from attnmt.tracking.methods import effects
from attnmt.tracking.outputs import Outputs
from attnmt.tracking.overview import refresh_overview
from attnmt.tracking.publish import publish
from attnmt.tracking.recovery import open_registry
from attnmt.tracking.results import complete_run
from attnmt.tracking.store import ARTIFACTS, DATABASE, EXPERIMENT, STATE
from attnmt.tracking.ui import runs_link

_SCORES = (
    "Test BLEU {bleu:.1f} ± {bleu_ci:.1f} ({bleu_one_reference:.1f} with one reference), "
    "chrF {chrf:.1f} ± {chrf_ci:.1f}, on {sentences:,} sentences."
)


def register_model(
    corpus: CorpusConfig, clean: CleanConfig, decode: DecodeConfig, register: RegisterConfig
) -> None:
    """Complete the model's MLflow run, and register the model unless it already is."""
    if paths.RECORD.exists():  # As when a notebook calls this.
        require_matching_package(Path())
    outputs = Outputs.read(corpus, clean, decode, register)
    _delete_checkpoints(outputs.bundle.training_key)
    print(_SCORES.format(**outputs.scores))
    for name, each in outputs.scores.get("sets", {}).items():
        print(f"  {name}: BLEU {each['bleu']:.1f}, chrF {each['chrf']:.1f}")
    if not outputs.scores["held_out"]:
        print("No sentences were held out, so these scores mean nothing.")
    try:
        print(_register_unless_unchanged(outputs))
    except (UserError, OSError) as error:
        raise UserError(
            f"{error}\nThe model and its scores are kept. "
            "Run the pipeline again: it repeats only the stages that are out of date."
        ) from None


def _delete_checkpoints(training_key: str) -> None:
    """Delete the training's checkpoints, which were kept in case DVC did not record its model."""
    if (folder := paths.project_root() / paths.CHECKPOINTS / training_key[:16]).exists():
        with suppress(Timeout), runs.training_lock(training_key).acquire(blocking=False):
            shutil.rmtree(folder)


def _register_unless_unchanged(outputs: Outputs) -> str:
    """Register, or return the last summary if nothing has changed since.

    Importing MLflow would double the time of a `dvc repro` that has nothing to do.
    """
    cache = paths.project_root() / STATE / "registered.json"
    known = json.loads(cache.read_bytes()) if cache.is_file() else {}
    if summary := known.get(_cache_key(outputs)):
        return summary
    if "DVC_STAGE" in os.environ:
        require_current_stages()
    with open_registry(create=True) as store:
        run_id = complete_run(store, outputs)
        summary = "".join(f"{x}\n" for x in effects(store.client.get_run(run_id).data.tags))
        if not runs.current_study():
            summary += f"Registered as {publish(store, outputs, run_id)}\n"
        refresh_overview(store)
        start = "" if store.is_server else "start `attnmt ui` and "
        summary += f"To see the run, {start}open {runs_link(store, run_id=run_id)}"
    if key := _cache_key(outputs):
        write_json(cache, {key: summary})
    return summary


def _cache_key(outputs: Outputs) -> str | None:
    """A hash of all that the stage reads, if the store is the project's own, whose files show."""
    root = paths.project_root()
    if (
        os.environ.get("MLFLOW_TRACKING_URI")
        or os.environ.get("MLFLOW_REGISTRY_URI")
        or runs.current_study()
        or not (root / DATABASE).exists()
    ):
        return None
    database = (root / DATABASE).stat()
    facts = [
        (str(root), database.st_ino, database.st_size, database.st_ctime_ns),
        sorted(map(str, (root / ARTIFACTS / EXPERIMENT).glob("*/artifacts/*"))),
        (outputs.version_key, outputs.reports_digest, outputs.card_digest, outputs.register),
        runs.unregistered_marker(outputs.bundle.weights_id).exists(),
        runs.current_experiment(),
    ]
    return sha256(ascii(facts).encode()).hexdigest()
