"""Promoting and rolling back: one at a time on a machine, and every decision on record."""

from attnmt.errors import UserError
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model.bundle import Bundle
from attnmt.tracking import registry
from attnmt.tracking.champion import Champion
from attnmt.tracking.gate import Verdict, judge
from attnmt.tracking.registry import Version
from attnmt.tracking.store import open_store

MAX_REASON = 1000


def promote(
    version: Version, min_sentences: int, force: bool = False, reason: str | None = None
) -> Verdict:
    """Make `version` the champion if it passes the gate, or is forced. Either way it must load."""
    note = _note(reason)
    if force and not note:
        raise UserError("--force needs a --reason, which is recorded on the version")
    with open_store() as store, store.lock(f"model-{version.name}"):
        champion = Champion(store, version.name)
        if champion.current == version.version:
            raise UserError(f"{version} is already the champion")
        try:
            candidate = _load(version)
        except UserError as error:
            champion.record(version.version, f"refused: it does not load: {error}. {note}".strip())
            raise
        if champion.current is None:
            against, found = "", Verdict(True, "there was no champion to compare it with")
        else:
            against = f" against version {champion.current}"
            try:
                holder = _load(Version(version.name, champion.current))
                found = judge(holder, candidate, min_sentences)
            except UserError as error:
                found = Verdict(False, f"they could not be compared: {error}")

        outcome = "promoted" if found.passed else "promoted by force" if force else "refused"
        decision = f"{outcome}{against}: {found.text}. {note}".strip()
        if found.passed or force:
            champion.promote(version.version, decision)
        else:
            champion.record(version.version, decision)
        return Verdict(found.passed or force, f"{version} {decision}")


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
