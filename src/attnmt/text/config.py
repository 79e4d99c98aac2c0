"""The `tokenize` section."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from attnmt.common.section import Section

Units = Literal["subwords", "words", "characters"]


class TokenizeConfig(Section):
    units: Units = "subwords"
    source_vocabulary: PositiveInt | None = None
    target_vocabulary: PositiveInt | None = None
    seed: NonNegativeInt = 1
    parent: str | int | None = None
    replay: float = Field(0.5, ge=0, le=0.9)
