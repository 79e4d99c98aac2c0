"""params.yaml as a whole. The first stage validates all of it, so a typo stops a run at once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from attnmt import paths
from attnmt.common.section import Section, read_yaml
from attnmt.corpus.config import CleanConfig, CorpusConfig
from attnmt.decoding.config import DecodeConfig
from attnmt.evaluation.config import EvaluateConfig
from attnmt.model.config import AttentionKind, ModelSettings
from attnmt.synthesis.config import ReverseConfig, SynthesizeConfig
from attnmt.text.config import TokenizeConfig
from attnmt.tracking.config import RegisterConfig
from attnmt.training.config import TrainConfig


class StudiesConfig(Section):
    """The `studies` section, which no stage reads."""

    # Training pairs to sample; null stands for all of them.
    sizes: list[PositiveInt | None] = Field(default=[30_000, 60_000, 90_000, None], min_length=1)
    attention: list[AttentionKind | Literal["transformer"]] = Field(
        default=["none", "dot", "additive", "transformer"], min_length=1
    )
    sentences: list[str] = [
        "hace mucho frio aqui",
        "Ya no hay comida",
        "Mi casa es de color azul",
        "Solo sé que no sé nada",
        "Mañana no trabajo",
    ]


class Params(Section):
    corpus: CorpusConfig = CorpusConfig()
    clean: CleanConfig = CleanConfig()
    reverse: ReverseConfig = ReverseConfig()
    synthesize: SynthesizeConfig = SynthesizeConfig()
    tokenize: TokenizeConfig = TokenizeConfig()
    model: ModelSettings = ModelSettings()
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


def load_params(path: Path = paths.PARAMS) -> Params:
    return parse_params(read_yaml(path), path, str(path))


def parse_params(values: Mapping[str, Any], path: Path, where: str) -> Params:
    """Validate the values of the file at `path`, but for sections that the user's stages list."""
    known = {field.alias or name for name, field in Params.model_fields.items()}
    pipeline = path.with_name(str(paths.PIPELINE))
    if values.keys() - known and pipeline.is_file():
        stages = (read_yaml(pipeline).get("stages") or {}).values()
        listed = [key for stage in stages for key in stage.get("do", stage).get("params") or ()]
        own = {key.partition(".")[0] for key in listed if isinstance(key, str)} - known
        values = {name: section for name, section in values.items() if name not in own}
    return Params.parse(values, where)
