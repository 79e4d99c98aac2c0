"""Everything that a model knows about text, and the files that hold it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attnmt.text.config import Units
from attnmt.text.lexicon import Lexicon
from attnmt.text.placeholders import Protected
from attnmt.text.symbols import END, FIRST_PLACEHOLDER, PLACEHOLDERS
from attnmt.text.vocabulary import Vocabulary

# Format 1 did not store these. Its models were all trained as if they held.
_FORMAT_1: dict[str, Any] = {"case": "mixed", "stop": ".", "accents_optional": True}


@dataclass(frozen=True)
class Tokenizer:
    """`longest`: the most source tokens that the model has seen often enough to be trusted with.

    `length_ratio`: target tokens per source token, for each target language.
    """

    source: Vocabulary
    target: Vocabulary
    lexicon: Lexicon
    directions: list[tuple[str, str]]
    longest: int
    length_ratio: dict[str, float]

    @property
    def units(self) -> Units:
        return self.source.units

    @property
    def targets(self) -> list[str]:
        return sorted({target for _, target in self.directions})

    def tag(self, to: str) -> list[int]:
        """What a source starts with, to be translated into `to`: nothing, if there is no choice."""
        targets = self.targets
        return [FIRST_PLACEHOLDER + len(PLACEHOLDERS) + targets.index(to)] if targets[1:] else []

    def encode_sources(self, texts: list[str], to: str) -> list[list[int]]:
        """Sources as the encoder reads them: language tag if needed, tokens, END."""
        tag = self.tag(to)
        return [tag + ids + [END] for ids in self.source.encode(texts)]

    def encode_protected(self, sources: Iterable[Protected], to: str) -> list[list[int]]:
        """`encode_sources`, for sources whose placeholders have no symbols yet."""
        return self.encode_sources(["".join(source.parts()) for source in sources], to)

    def encode_targets(self, texts: list[str]) -> list[list[int]]:
        return [ids + [END] for ids in self.target.encode(texts)]

    def save(self, folder: Path) -> None:
        (folder / "source.model").write_bytes(self.source.model)
        (folder / "target.model").write_bytes(self.target.model)
        settings = {
            "units": self.units,
            "directions": self.directions,
            "longest": self.longest,
            "length_ratio": self.length_ratio,
            "lexicon": vars(self.lexicon),
        }
        text = json.dumps(settings, default=sorted, ensure_ascii=False, sort_keys=True)
        (folder / "tokenizer.json").write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Tokenizer:
        settings = json.loads((folder / "tokenizer.json").read_bytes())
        lexicon: dict[str, Any] = {
            k: frozenset(v) if type(v) is list else v for k, v in settings["lexicon"].items()
        }
        return cls(
            Vocabulary((folder / "source.model").read_bytes(), settings["units"]),
            Vocabulary((folder / "target.model").read_bytes(), settings["units"]),
            Lexicon(**_FORMAT_1 | lexicon),
            [(source, target) for source, target in settings["directions"]],
            settings["longest"],
            settings["length_ratio"],
        )
