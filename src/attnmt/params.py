"""params.yaml as a whole. Every stage validates all of it, so a typo stops the first one."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator
from ruamel.yaml import YAML, YAMLError

from attnmt import paths
from attnmt.common.section import Section
from attnmt.corpus.config import CleanConfig, CorpusConfig
from attnmt.decoding.config import DecodeConfig
from attnmt.errors import UserError
from attnmt.evaluation.config import EvaluateConfig
from attnmt.model.config import ModelConfig
from attnmt.studies.config import StudiesConfig
from attnmt.text.config import TokenizeConfig
from attnmt.tracking.config import RegisterConfig
from attnmt.training.config import TrainConfig


class Params(Section):
    corpus: CorpusConfig = CorpusConfig()
    clean: CleanConfig = CleanConfig()
    tokenize: TokenizeConfig = TokenizeConfig()
    model: ModelConfig = ModelConfig()
    train: TrainConfig = TrainConfig()
    decode: DecodeConfig = DecodeConfig()
    evaluate: EvaluateConfig = EvaluateConfig()
    # Every pydantic model already has an attribute called `register`.
    registry: RegisterConfig = Field(RegisterConfig(), alias="register")
    studies: StudiesConfig = StudiesConfig()

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if self.train.source_vectors or self.train.target_vectors:
            vectors = "train.source_vectors and train.target_vectors"
            if self.tokenize.units == "characters":
                raise ValueError(f"{vectors} hold words, which tokenize.units: characters lacks")
            if self.tokenize.parent is not None:
                raise ValueError(f"{vectors} would overwrite what tokenize.parent has learnt")
        return self


def read_yaml(path: Path, typ: str = "safe") -> dict[str, Any]:
    """A file of sections, read as DVC reads it. With `typ="rt"` its comments come along."""
    try:
        sections = YAML(typ=typ).load(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"there is no {path} here: `attnmt init DIR` lays out a project") from None
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(sections, dict | None):
        raise UserError(f"{path} must hold sections of keys and values")
    return sections or {}


def load_params(path: Path = paths.PARAMS) -> Params:
    return Params.parse(read_yaml(path), str(path))
