"""The `reverse` and `synthesize` sections."""

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from attnmt.common.section import Section
from attnmt.decoding.accelerators import Device

MAX_TEACHERS = 16


class ReverseConfig(Section):
    """The model that back-translates `corpus.monolingual`: a given `model`, or one to train."""

    model: str | int | None = None
    width: PositiveInt | None = Field(None, multiple_of=2)
    steps: PositiveInt | None = None
    seed: NonNegativeInt = 1
    device: Device = "auto"


class SynthesizeConfig(Section):
    teacher: str | int | list[str | int] | None = None
    device: Device = "auto"

    @property
    def teachers(self) -> list[str | int]:
        if self.teacher is None:
            return []
        return self.teacher if isinstance(self.teacher, list) else [self.teacher]

    @field_validator("teacher")
    @classmethod
    def _are_few(cls, teacher: object) -> object:
        if isinstance(teacher, list) and len(teacher) > MAX_TEACHERS:
            raise ValueError(f"an ensemble has at most {MAX_TEACHERS} models")
        return teacher
