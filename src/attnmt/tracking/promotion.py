"""Promoting and rolling back: one at a time on a machine, and every decision on record."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from attnmt import paths
from attnmt.common.pairs import named_sets
from attnmt.errors import UserError
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.health import check_health
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model.bundle import Bundle
from attnmt.tracking import registry
from attnmt.tracking.champion import Champion
from attnmt.tracking.gate import UnknownSetError, Verdict, judge
from attnmt.tracking.registry import Version
from attnmt.tracking.store import open_store

MAX_REASON = 1000
MAX_EVIDENCE = 3500  # With the reason, this fits in one of MLflow's tags.

_LOST = "which version was the champion was lost with mlflow.db, so none can be compared with it."


def promote(
    version: Version,
    min_sentences: int,
    force: bool = False,
    reason: str | None = None,
    allow_loss: Collection[str] = (),
) -> Verdict:
    """Make `version` the champion if it passes the gate, or is forced. Either way it must load."""
    note = _note(reason)
    if force and not note:
        raise UserError("--force needs a --reason, which is recorded on the version")
    config = registry.project_section(EvaluateConfig, "evaluate")
    with open_store() as store, store.lock(f"model-{version.name}"):
        champion = Champion(store, version.name)
        if champion.current == version.version:
            raise UserError(f"{version} is already the champion")
        try:
            candidate = _load(version)
        except UserError as error:
            champion.record(version.version, f"refused: it does not load: {error}. {note}".strip())
            raise
        health = check_health(candidate, candidate.bundle.dev())
        # The tag covers a model without a dev set, and the code that is packaged with a version.
        tags = store.client.get_model_version(version.name, str(version.version)).tags
        against = ""
        if faults := " ".join(health.faults) or tags.get("broken"):
            found = Verdict(False, f"it is broken. {faults}")
        elif champion.is_unknown:
            found = Verdict(False, _LOST)
        elif champion.current is None:
            found = Verdict(True, "there was no champion to compare it with.")
        else:
            against = f" against version {champion.current}"
            holder = Version(version.name, champion.current)
            try:
                named = named_dev_sets({"candidate": version, "champion": holder})
                found = judge(_load(holder), candidate, named, config, min_sentences, allow_loss)
            except UnknownSetError:
                raise
            except UserError as error:
                found = Verdict(False, f"they could not be compared: {error}.")

        outcome = "promoted" if found.passed else "promoted by force" if force else "refused"
        summary, *details = found.text.splitlines()
        summary = f"{outcome}{against}: {summary[:MAX_EVIDENCE]} {note}".strip()
        decision = "\n".join([summary, *details])
        recorded = decision[: MAX_EVIDENCE + MAX_REASON + 100]
        if found.passed or force:
            champion.promote(version.version, recorded)
        else:
            champion.record(version.version, recorded)
    text = "\n".join([f"{version} {decision}", *(f"{version}: {each}" for each in health.notes)])
    return replace(found, passed=found.passed or force, text=text)


def named_dev_sets(versions: Mapping[str, Version]) -> dict[str, dict[str, Path]]:
    """The named dev sets of the project as it is now, and those stored with each version."""
    stored = {owner: registry.named_dev_sets(version) for owner, version in versions.items()}
    return {"project": named_sets(paths.project_root() / paths.CLEAN, "dev"), **stored}


def roll_back(name: str | None = None, reason: str | None = None) -> Version:
    note = _note(reason)
    with open_store() as store:
        name = registry.model_name(store, name)
        with store.lock(f"model-{name}"):
            return Version(name, Champion(store, name).roll_back(note))


def _load(version: Version) -> FolderTranslator:
    return FolderTranslator(Bundle.open(registry.fetch(version)))


def _note(reason: str | None) -> str:
    reason = " ".join((reason or "").split())
    if len(reason) > MAX_REASON:
        raise UserError(f"a reason may have {MAX_REASON:,} characters at most")
    return reason and f"Reason: {reason}"
