"""Registering the pipeline's model as a version, once, and giving it its first alias."""

import tempfile
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt.tracking import registry, runs
from attnmt.tracking.card import CARD, model_card
from attnmt.tracking.champion import DECISION, Champion
from attnmt.tracking.lineage import ARCHIVE, save_lineage
from attnmt.tracking.outputs import Outputs, parent_tags
from attnmt.tracking.pyfunc import save_pyfunc
from attnmt.tracking.registry import CHALLENGER, CHAMPION, Version
from attnmt.tracking.store import Store

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

MAX_DESCRIPTION = 5000  # The width of MLflow's column.


def publish(store: Store, outputs: Outputs, run_id: str) -> str:
    """Register the model unless it is already, and return its URI and aliases."""
    config = outputs.register
    name = config.model_name(outputs.bundle.directions)
    with store.lock(f"model-{name}"):
        if not registry.find_model(store, name):
            store.client.create_registered_model(name, tags={"made_by": "attnmt"})
        earlier = registry.versions(store, name)
        entry = next(
            (e for e in earlier.values() if e.tags.get("key") == outputs.version_key), None
        )
        if entry is None:
            entry = _create_version(store, outputs, name, run_id, list(earlier.values()))
        else:
            _replace_lost_files(store, outputs, entry)
            _refresh_card(store, outputs, entry)
        runs.unregistered_marker(outputs.bundle.weights_id).unlink(missing_ok=True)
        version = Version(name, int(entry.version))
        remark = ""
        # A kill may have come between making the version and giving it an alias.
        if "first_alias" not in entry.tags:
            remark = _give_alias(store, version, entry.tags["origin"])
        challenging = registry.aliases(store, name).get(CHALLENGER) == version.version

    # Asked of the registry, since a kill may have come before the gate had decided.
    judged = any(key.startswith(DECISION) for key in entry.tags)
    if config.auto_promote and challenging and not judged and entry.tags["origin"] != "restored":
        from attnmt.tracking.promotion import promote  # Slow to import, and seldom needed.

        remark = promote(version, config.min_sentences).text
    if remark:
        print(remark)
    held = [f"@{a}" for a, n in registry.aliases(store, name).items() if n == version.version]
    return " ".join([str(version), *held])


def _create_version(
    store: Store, outputs: Outputs, name: str, run_id: str, earlier: list[ModelVersion]
) -> ModelVersion:
    bundle = outputs.bundle
    origins = {e.tags["origin"] for e in earlier if e.tags.get("weights_id") == bundle.weights_id}
    if runs.unregistered_marker(bundle.weights_id).exists():
        origin = "trained"
    else:
        origin = "new decode settings or code" if "trained" in origins else "restored"
    tags = {
        "key": outputs.version_key,
        **outputs.system,
        "weights_id": bundle.weights_id,
        "attnmt.version": installed_version("attnmt"),
        "origin": origin,
        "directions": ",".join("-".join(direction) for direction in bundle.directions),
        **_report_tags(outputs),
        **{f"data.{split}": facts["sha256"] for split, facts in bundle.data.items()},
        **{key.removeprefix("mlflow.source."): value for key, value in runs.git_tags().items()},
        **parent_tags(store, bundle),
    }
    # The files go first, so that no version ever points at half of them.
    _upload(store, outputs, run_id, tags)
    source = f"{store.client.get_run(run_id).info.artifact_uri}/{_artifact_path(outputs)}"
    card = model_card(outputs, tags)[:MAX_DESCRIPTION]
    return store.client.create_model_version(name, source, run_id, tags, description=card)


def _report_tags(outputs: Outputs) -> dict[str, str]:
    """What may change while the model stays the same."""
    scores = {f"test_{key}": str(outputs.scores[key]) for key in ("bleu", "bleu_ci", "chrf")}
    return scores | {"card": outputs.card_digest}


def _refresh_card(store: Store, outputs: Outputs, entry: ModelVersion) -> None:
    """Rewrite the card if its facts changed. Until then, an edit by hand is left alone."""
    if entry.tags.get("card") == outputs.card_digest:
        return
    client, card = store.client, model_card(outputs, entry.tags)
    with tempfile.TemporaryDirectory() as draft:  # It has the code and settings of the new scores.
        save_lineage(Path(draft, ARCHIVE))
        client.log_artifacts(str(entry.run_id), draft, _artifact_path(outputs))
    client.log_text(str(entry.run_id), card, f"{_artifact_path(outputs)}/{CARD}")
    client.update_model_version(entry.name, entry.version, card[:MAX_DESCRIPTION])
    for key, value in _report_tags(outputs).items():
        client.set_model_version_tag(entry.name, entry.version, key, value)


def _artifact_path(outputs: Outputs) -> str:
    """Where the version's files are among its run's artifacts."""
    return f"pyfunc-{outputs.version_key[:12]}"


def _upload(store: Store, outputs: Outputs, run_id: str, tags: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as draft:
        folder = Path(draft, "pyfunc")
        save_pyfunc(outputs.bundle, outputs.decode, folder)
        save_lineage(folder / ARCHIVE)
        store.client.log_artifacts(run_id, str(folder), _artifact_path(outputs))
    store.client.log_text(run_id, model_card(outputs, tags), f"{_artifact_path(outputs)}/{CARD}")


def _replace_lost_files(store: Store, outputs: Outputs, entry: ModelVersion) -> None:
    """Upload the version's files again unless the card, which goes last, is there."""
    run_id = str(entry.run_id)
    files = store.client.list_artifacts(run_id, _artifact_path(outputs))
    if CARD not in [Path(file.path).name for file in files]:
        _upload(store, outputs, run_id, entry.tags)


def _give_alias(store: Store, version: Version, origin: str) -> str:
    """Give a new version its alias. Returns a remark if that is @challenger."""
    champion = Champion(store, version.name)
    if version.version == 1 and origin == "trained" and champion.current in (None, 1):
        if champion.current is None:
            champion.promote(1, "made champion as the first version.")
        alias, remark = CHAMPION, ""
    else:
        store.client.set_registered_model_alias(version.name, CHALLENGER, str(version.version))
        alias, remark = (
            CHALLENGER,
            "`attnmt promote` makes it the champion, if it earns that.",
        )
        if origin == "restored":
            remark = (
                "The model was restored, not trained here, and may once have been refused or "
                f"rolled back. {remark}"
            )
    store.client.set_model_version_tag(version.name, str(version.version), "first_alias", alias)
    return remark
