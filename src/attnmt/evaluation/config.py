"""The `evaluate` section."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from attnmt.common.section import Section

RESAMPLES = 1000


class EvaluateConfig(Section):
    # sacreBLEU's tokenizers that need no download. Null picks one to fit the target language.
    tokenizer: Literal["13a", "intl", "zh", "char", "none"] | None = None
    resamples: int = Field(RESAMPLES, ge=100, le=100_000)
    examples: NonNegativeInt = Field(10, le=100)
    heat_maps: NonNegativeInt = Field(3, le=20)
