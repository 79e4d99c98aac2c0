"""The `evaluate` section."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from attnmt.common.section import Section

# sacreBLEU's tokenizers that need no download.
Tokenizer = Literal["13a", "intl", "zh", "char", "none"]


class EvaluateConfig(Section):
    tokenizer: Tokenizer | None = None  # Null picks one to fit the references.
    resamples: int = Field(1000, ge=100, le=100_000)
    examples: NonNegativeInt = Field(10, le=100)
    heat_maps: NonNegativeInt = Field(3, le=20)
