"""The model being served, and the thread that keeps it in step with a registry alias."""

import logging
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt.errors import UserError
from attnmt.project.references import is_registered, locate, require_registry
from attnmt.serving.sentences import SentenceTranslator

if TYPE_CHECKING:
    from attnmt.tracking.registry import Version

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
RETRY_SECONDS = 10.0  # After a failed load, which may have cost a download.
SILENCE_SECONDS = 15.0


@dataclass(frozen=True, eq=False)
class Served:
    translator: SentenceTranslator
    version: Version | None

    @property
    def label(self) -> str:
        if self.version is None:
            return self.translator.bundle.id[:12]
        return f"{self.version.name}/{self.version.version}"


class Follower:
    """Polls an alias, and swaps `served` when it moves. A request keeps the one it began with."""

    def __init__(self, ref: str, device: str = "auto") -> None:
        self._device = device
        self._problem: str | None = None
        self._failed: Version | None = None
        self._retry_at = 0.0
        self.alias: str | None = None
        if not is_registered(ref):
            self.served = self._load(locate(ref), None)
        else:
            require_registry(ref)
            from attnmt.tracking import registry  # Serving a folder needs no MLflow.

            version = registry.resolve(ref)
            self.served = self._load(registry.fetch(version), version)
            if "@" in ref:
                # With the name spelt out, a later edit of params.yaml cannot redirect the server.
                self.alias = f"models:/{version.name}@{ref.rpartition('@')[2]}"
        self._checked = time.monotonic()

    @property
    def problem(self) -> str | None:
        """Why `served` may not be what the alias names. Fit for anyone to read."""
        if self.alias and time.monotonic() - self._checked > SILENCE_SECONDS:
            return self._problem or "still waiting for the registry"
        return self._problem

    def start(self) -> None:
        """The thread is a daemon, so that a registry that hangs cannot hold up the exit."""
        if self.alias:
            threading.Thread(target=self._follow, name="follow", daemon=True).start()

    def _follow(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            self.check()

    def check(self) -> None:
        """Switch to the alias's version. Whatever goes wrong, the old one stays."""
        from attnmt.tracking import registry

        assert self.alias
        try:
            version = registry.resolve(self.alias)
        except Exception as error:
            self._report(f"cannot read {self.alias} from the registry", error)
            return
        self._checked = time.monotonic()
        # After a problem it is loaded afresh: a restored registry may have reused the number.
        if version == self.served.version and not self._problem:
            return
        if version == self._failed and self._checked < self._retry_at:
            return
        try:
            self.served = self._load(registry.fetch(version), version)
        except Exception as error:
            self._failed, self._retry_at = version, time.monotonic() + RETRY_SECONDS
            self._report(f"version {version.version} does not load", error)
        else:
            self._problem = self._failed = None
            log.info("now serving %s", self.served.label)

    def _load(self, folder: Path, version: Version | None) -> Served:
        """A trial translation proves the model, and spares the first request the warm-up."""
        translator = SentenceTranslator(folder, device=self._device)
        translator.translate("A trial.", to=translator.bundle.directions[0][1])
        return Served(translator, version)

    def _report(self, problem: str, error: Exception) -> None:
        if problem != self._problem:
            # Other libraries' messages may quote a URI with its password.
            cause = error if isinstance(error, UserError) else type(error).__name__
            log.warning("%s (%s); still serving %s", problem, cause, self.served.label)
        self._problem = problem
