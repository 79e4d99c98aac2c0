"""Moving @champion, and the history that MLflow does not keep.

The registered model's `champions` tag lists the versions that led to today's, oldest first. The
alias has the last word: if the list ends otherwise, the alias was moved by hand and is appended.
So a promotion moves the alias first and a rollback shortens the list first, and a kill between
the two steps of either leaves a history that reads true.
"""

from attnmt.common.credentials import redact
from attnmt.errors import UserError
from attnmt.model.bundle import Bundle
from attnmt.tracking import registry
from attnmt.tracking.overview import refresh_overview
from attnmt.tracking.registry import CHALLENGER, CHAMPION
from attnmt.tracking.store import Store
from attnmt.tracking.versions import HISTORY, UNKNOWN, decision_tag

MAX_HISTORY = 400  # What fits in a tag.


class Champion:
    """A model's champion as it was on opening. Hold the lock `model-NAME` while using it."""

    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self.current = registry.aliases(store, name).get(CHAMPION)

    @property
    def is_unknown(self) -> bool:
        """Whether there may have been a champion, whose alias was lost with the database."""
        return self.current is None and self._tags().get(HISTORY) == UNKNOWN

    def record(self, version: int, decision: str) -> None:
        """Add a tag to the version, named by the time, which MLflow's UI shows on its page."""
        self.store.client.set_model_version_tag(
            self.name, str(version), decision_tag(), redact(decision)
        )
        refresh_overview(self.store)

    def promote(self, version: int, decision: str) -> None:
        self._require_unmoved()
        history = self._history()
        self._move(version)
        self._save([*history, version])
        if registry.aliases(self.store, self.name).get(CHALLENGER) == version:
            self.store.client.delete_registered_model_alias(self.name, CHALLENGER)
        self.record(version, decision)

    def roll_back(self, reason: str) -> int:
        """Restore the last champion before this one that exists and is not broken. Returns it."""
        self._require_unmoved()
        history = self._history()
        versions = registry.versions(self.store, self.name)
        existing = [number for number, entry in versions.items() if "broken" not in entry.tags]
        while history and (history[-1] == self.current or history[-1] not in existing):
            history.pop()
        if not history:
            raise UserError(f"{self.name} has no earlier champion to go back to")
        leaving, restored = self.current, history[-1]
        Bundle.open(registry.fetch(registry.Version(self.name, restored)))
        self._require_unmoved()
        self._save(history)
        self._move(restored)
        if leaving is not None:
            self.record(leaving, f"rolled back to version {restored}. {reason}".strip())
        self.record(restored, f"restored as champion by a rollback. {reason}".strip())
        return restored

    def _tags(self) -> dict[str, str]:
        return self.store.client.get_registered_model(self.name).tags

    def _history(self) -> list[int]:
        history = [int(word) for word in self._tags().get(HISTORY, "").split() if word.isdecimal()]
        if self.current is not None and history[-1:] != [self.current]:
            history.append(self.current)
            self._save(history)
            self.record(self.current, "found to be champion: the alias was moved outside attnmt.")
        return history

    def _save(self, history: list[int]) -> None:
        text = "version " + " then ".join(map(str, history[-MAX_HISTORY:]))
        self.store.client.set_registered_model_tag(self.name, HISTORY, text)

    def _move(self, version: int) -> None:
        self.store.client.set_registered_model_alias(self.name, CHAMPION, str(version))
        self.current = version

    def _require_unmoved(self) -> None:
        """Check the alias again, as other machines share no lock and MLflow no compare-and-set."""
        if (now := registry.aliases(self.store, self.name).get(CHAMPION)) != self.current:
            raise UserError(
                f"conflict: the champion of {self.name} changed meanwhile, from version "
                f"{self.current} to {now}. Nothing was changed; try again"
            )
