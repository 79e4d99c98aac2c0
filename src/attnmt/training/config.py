"""The `train` section. What is left null is chosen to suit the corpus: see recipe.py."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from attnmt.common.section import Section
from attnmt.decoding.accelerators import Device


class TrainConfig(Section):
    steps: PositiveInt | None = None
    epochs: PositiveFloat | None = None
    batch_tokens: PositiveInt | None = None
    optimizer: Literal["muon", "adam", "sgd"] = "muon"
    learning_rate: PositiveFloat | None = None
    embedding_rate: PositiveFloat | None = None
    weight_decay: float | None = Field(None, ge=0)
    dropout: float | None = Field(None, ge=0, lt=1)
    word_dropout: float | None = Field(None, ge=0, lt=1)
    subword_dropout: float | None = Field(None, ge=0, lt=1)
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    teacher_forcing: float = Field(1.0, ge=0, le=1)
    augment: float = Field(0.25, ge=0, le=1)
    source_vectors: str | None = None
    target_vectors: str | None = None
    freeze_vectors: bool = False
    validations: PositiveInt = 8
    averaging: float | None = Field(None, ge=0, le=1)
    patience: NonNegativeInt | None = None
    seed: NonNegativeInt = 1
    device: Device = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    devices: PositiveInt = 1
    nodes: PositiveInt = 1

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.steps and self.epochs:
            raise ValueError("set steps or epochs, and leave the other null")
        if self.freeze_vectors and not (self.source_vectors or self.target_vectors):
            raise ValueError("freeze_vectors needs source_vectors or target_vectors")
        return self
