"""What the pipeline made, as the register stage reads it from the working folder."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from attnmt import paths
from attnmt.common.files import sha256 as file_hash
from attnmt.common.fingerprints import digest
from attnmt.common.pairs import named_sets
from attnmt.corpus.config import CleanConfig, CorpusConfig
from attnmt.decoding.config import DecodeConfig
from attnmt.errors import UserError
from attnmt.evaluation.system import HEALTH, SYSTEM, describe_system
from attnmt.model.bundle import Bundle
from attnmt.tracking.config import RegisterConfig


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
    signatures: dict[str, Any]
    health: dict[str, Any]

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
        scored = SYSTEM.is_file() and HEALTH.is_file()
        if not scored or json.loads(SYSTEM.read_bytes()) != system:
            raise UserError(
                "the scores in reports/ are not those of this model, `decode` section and code: "
                "run the stage `evaluate` first"
            )
        scores, signatures = _report("scores.json"), _report("signatures.json")
        health = json.loads(HEALTH.read_bytes())
        return cls(corpus, clean, decode, register, bundle, system, scores, signatures, health)

    @property
    def warnings(self) -> dict[str, str]:
        """The tags `broken` and `toy`, each with its reasons, where they apply."""
        toy = self.health["notes"][0] if self.health["toy"] else ""
        tags = {"broken": " ".join(self.health["faults"]), "toy": toy}
        return {key: text for key, text in tags.items() if text}

    @property
    def training(self) -> dict[str, Any]:
        return _report("train.json")

    @property
    def decoding(self) -> str:
        return self.system["decode"]

    @property
    def version_key(self) -> str:
        """What makes a version and its run: a change to any part of the system makes another."""
        return digest(self.system)[:12]

    @cached_property
    def card_digest(self) -> str:
        """A hash of the version's card and dev sets, as far as the model does not fix them."""
        sets = {name: file_hash(path) for name, path in named_sets(paths.CLEAN, "dev").items()}
        facts = [self.corpus.licence, self.scores, self.signatures, self.warnings, sets]
        return sha256(json.dumps(facts).encode()).hexdigest()

    @cached_property
    def reports_digest(self) -> str:
        contents = [path.read_bytes() for path, _ in report_files()]
        return sha256(b"".join(contents)).hexdigest()


def report_files() -> Iterator[tuple[Path, str]]:
    """Each report, and the folder of a run's artifacts that it goes to."""
    for folder in ("evaluation", "data"):
        for path in sorted((paths.REPORTS / folder).rglob("*")):
            if path.is_file():
                yield path, path.parent.relative_to(paths.REPORTS).as_posix()
    for name in ("scores.json", "signatures.json", "train.json"):
        yield paths.REPORTS / name, "evaluation"


def _report(name: str) -> dict[str, Any]:
    return json.loads((paths.REPORTS / name).read_bytes())
