"""Registering the pipeline's model as a version, once, and giving it its first alias."""

import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt import paths
from attnmt.common.files import write_json
from attnmt.common.pairs import SET_NAMES, named_sets
from attnmt.tracking import registry, runs
from attnmt.tracking.card import CARD, model_card
from attnmt.tracking.champion import Champion
from attnmt.tracking.lineage import ARCHIVE, save_lineage
from attnmt.tracking.outputs import Outputs
from attnmt.tracking.pyfunc import save_pyfunc
from attnmt.tracking.registry import CHALLENGER, Version
from attnmt.tracking.store import Store
from attnmt.tracking.versions import (
    DATA_FOLDER,
    FOLDER_PREFIX,
    HISTORY,
    MADE_BY,
    MAX_DESCRIPTION,
    WARNINGS,
    decisions,
    is_copy,
    score_tags,
)

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

# A version has this tag until it is given an alias, so a kill in between loses nothing.
UNALIASED = "registered"
_PROMOTE = "`attnmt promote{}` makes it the champion, if it earns that."


def publish(store: Store, outputs: Outputs, run_id: str) -> str:
    """Register the model unless it is already. Returns its URI and aliases, and any remark."""
    config, experiment = outputs.register, runs.current_experiment()
    name = config.model_name(outputs.bundle.directions)
    with store.lock(f"model-{name}"):
        if not registry.find_model(store, name):
            store.client.create_registered_model(name, tags=MADE_BY)
        earlier = list(registry.versions(store, name).values())
        own = [e for e in earlier if "origin" in e.tags and not is_copy(e)]
        entry = next((e for e in own if e.run_id == run_id), None)
        if entry is None:
            entry = _create_version(store, outputs, name, run_id, earlier)
        else:
            _refresh(store, outputs, entry)
        runs.unregistered_marker(outputs.bundle.weights_id).unlink(missing_ok=True)
        version = Version(name, int(entry.version))
        remark = ""
        if "broken" in outputs.warnings:
            remark = f"It is broken, so it cannot become the champion: {outputs.warnings['broken']}"
        elif experiment and UNALIASED in entry.tags:
            remark = "An experiment moves no alias. " + _PROMOTE.format(f" {version.version}")
        elif UNALIASED in entry.tags:
            remark = _give_alias(store, entry, [e for e in earlier if e.version != entry.version])
        challenging = registry.aliases(store, name).get(CHALLENGER) == version.version

    # Asked of the registry, since a kill may have come before the gate had decided.
    eligible = not (experiment or "broken" in outputs.warnings or decisions(entry))
    if config.auto_promote and challenging and eligible and entry.tags["origin"] != "restored":
        from attnmt.tracking.promotion import promote  # Slow to import, and seldom needed.

        remark = promote(version, config.min_sentences).text
    held = [f"@{a}" for a, n in registry.aliases(store, name).items() if n == version.version]
    toy = ", marked as a toy" * ("toy" in outputs.warnings)
    return f"{' '.join([str(version), *held])}{toy}\n{remark}".rstrip()


def _create_version(
    store: Store, outputs: Outputs, name: str, run_id: str, earlier: list[ModelVersion]
) -> ModelVersion:
    tags = {
        "model_id": outputs.bundle.id,
        "origin": _origin(store, outputs, earlier),
        UNALIASED: "without an alias",
        **score_tags(outputs.scores),
        **outputs.warnings,
        **{key.removeprefix("mlflow.source."): value for key, value in runs.git_tags().items()},
    }
    # The files go first, so that no version ever points at half of them.
    card = _upload(store, outputs, run_id, tags, with_model=True)
    store.client.set_tag(run_id, "card", outputs.card_digest)
    source = f"{store.client.get_run(run_id).info.artifact_uri}/{_artifact_path(outputs)}"
    return store.client.create_model_version(name, source, run_id, tags, description=card)


def _origin(store: Store, outputs: Outputs, earlier: list[ModelVersion]) -> str:
    weights_id = outputs.bundle.weights_id
    if experiment := runs.current_experiment():
        return f"experiment {experiment}"
    if runs.unregistered_marker(weights_id).exists():
        return "trained"
    alike = {run.info.run_id for run in runs.find_runs(store, "weights_id", weights_id, True)}
    origins = {entry.tags.get("origin") for entry in earlier if entry.run_id in alike}
    return "new decode settings or code" if origins - {"restored"} else "restored"


def _refresh(store: Store, outputs: Outputs, entry: ModelVersion) -> None:
    """Replace lost files, and rewrite the card if its facts changed. Else an edit by hand stays."""
    client, run_id = store.client, str(entry.run_id)
    files = client.list_artifacts(run_id, _artifact_path(outputs))
    lost = CARD not in [Path(file.path).name for file in files]  # The card is uploaded last.
    changed = client.get_run(run_id).data.tags.get("card") != outputs.card_digest
    if lost or changed:
        card = _upload(store, outputs, run_id, entry.tags, with_model=lost)
    if changed:
        client.update_model_version(entry.name, entry.version, card)
        tags = score_tags(outputs.scores) | outputs.warnings
        for key in entry.tags.keys() - tags.keys():
            if key in WARNINGS or key.startswith("test_"):
                client.delete_model_version_tag(entry.name, entry.version, key)
        for key, value in tags.items():
            client.set_model_version_tag(entry.name, entry.version, key, value)
        client.set_tag(run_id, "card", outputs.card_digest)


def _artifact_path(outputs: Outputs) -> str:
    """Where the version's files are among its run's artifacts."""
    return FOLDER_PREFIX + outputs.version_key


def _upload(
    store: Store, outputs: Outputs, run_id: str, tags: dict[str, str], with_model: bool
) -> str:
    """Upload the version's files, and return its description."""
    with tempfile.TemporaryDirectory() as draft:
        folder = Path(draft, "pyfunc")
        if with_model:
            save_pyfunc(outputs.bundle, outputs.decode, folder)
        sets = named_sets(paths.CLEAN, "dev")
        write_json(folder / DATA_FOLDER / SET_NAMES, {"dev": list(sets)})
        if sets:
            shutil.copytree(paths.CLEAN / "dev", folder / DATA_FOLDER / "dev")
        save_lineage(folder / ARCHIVE)
        store.client.log_artifacts(run_id, str(folder), _artifact_path(outputs))
    card = model_card(outputs, store.client.get_run(run_id).data.tags | tags)
    store.client.log_text(run_id, card, f"{_artifact_path(outputs)}/{CARD}")
    return card[:MAX_DESCRIPTION]


def _give_alias(store: Store, entry: ModelVersion, others: list[ModelVersion]) -> str:
    """Make the model's first trained version @champion, and any other @challenger.

    Broken versions and experiments, which have never had an alias, do not count as earlier ones.
    """
    client, number, origin = store.client, int(entry.version), entry.tags["origin"]
    champion, remark = Champion(store, entry.name), ""
    never_had_one = HISTORY not in client.get_registered_model(entry.name).tags
    is_first = never_had_one and all(UNALIASED in other.tags for other in others)
    if champion.current is None and is_first and origin == "trained":
        champion.promote(number, "made champion as the first version.")
    elif champion.current != number and not decisions(entry):
        client.set_registered_model_alias(entry.name, CHALLENGER, entry.version)
        remark = _PROMOTE.format("")
        if origin == "restored":
            remark = (
                "The model was restored, not trained here, and may once have been refused or "
                f"rolled back. {remark}"
            )
    client.delete_model_version_tag(entry.name, entry.version, UNALIASED)
    return remark
