"""The `decode` section: how a trained model is searched."""

from pydantic import Field, NonNegativeInt, PositiveFloat

from attnmt.common.section import Section

MAX_BEAM = 64


class DecodeConfig(Section):
    beam: int = Field(5, ge=1, le=MAX_BEAM)
    length_penalty: float = Field(1.0, ge=0, le=3)
    temperature: PositiveFloat | None = None
    seed: NonNegativeInt = 1
    exact: bool = False
