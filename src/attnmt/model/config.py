"""The `model` section: one family of networks, from the classic ones to the default."""

import math
from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from attnmt.common.section import Section

Cell = Literal["rnn", "gru", "lstm"]
AttentionKind = Literal["none", "summary", "additive", "dot", "general", "multi_head"]
_MULTIPLICATIVE = ("dot", "general", "multi_head")


class ModelSettings(Section):
    """What params.yaml asks for. A size that is null is chosen when training starts."""

    width: PositiveInt | None = None
    cell: Cell = "lstm"
    encoder: Literal["one_way", "bidirectional", "convolutional", "self_attention"] = (
        "bidirectional"
    )
    encoder_layers: PositiveInt = 2
    encoder_blocks: NonNegativeInt = 0
    decoder: Literal["recurrent", "light_recurrent", "self_attention"] = "recurrent"
    attention: AttentionKind = "multi_head"
    decoder_blocks: PositiveInt = 2
    heads: PositiveInt | None = None
    input_feeding: bool = False
    start_from_summary: bool = False
    residual: bool = True
    feed_forward: NonNegativeInt | None = None

    @property
    def attends(self) -> bool:
        return self.attention not in ("none", "summary")

    def sized(self, width: int) -> ModelConfig:
        """Fill in each null, with about `width` for the width. The other sizes follow from that."""
        width = self.width or width + -width % math.lcm(2, self.heads or 1)
        sizes = {"width": width, "heads": _fitting_heads(width)}
        sizes["feed_forward"] = max(2 * width, 4 * width - 256)
        return ModelConfig.parse(sizes | self.model_dump(exclude_none=True), "model")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.attention == "none" and not self.start_from_summary:
            raise ValueError(
                "with attention: none the decoder never sees the source, "
                "unless start_from_summary is true"
            )
        if self.input_feeding and self.attention not in _MULTIPLICATIVE:
            raise ValueError("input_feeding needs dot, general or multi_head attention")
        if self.decoder != "recurrent" and (
            self.attention not in _MULTIPLICATIVE or self.input_feeding or self.start_from_summary
        ):
            raise ValueError(
                f"decoder: {self.decoder} needs dot, general or multi_head attention, "
                "without input_feeding or start_from_summary"
            )
        attends_to_itself = self.encoder_blocks or "self_attention" in (self.encoder, self.decoder)
        if (attends_to_itself or self.decoder != "recurrent") and not self.residual:
            raise ValueError("self-attention and the light recurrent decoder need residual: true")
        if not self.width:
            return self
        heads = self.heads or _fitting_heads(self.width)
        if (attends_to_itself or self.attention == "multi_head") and self.width % heads:
            raise ValueError(f"width must be a multiple of heads, which is {heads}")
        if self.encoder == "bidirectional" and self.width % 2:
            raise ValueError("a bidirectional encoder needs an even width")
        return self


class ModelConfig(ModelSettings):
    """A network's settings in full, as a model folder stores them."""

    width: PositiveInt
    heads: PositiveInt
    feed_forward: NonNegativeInt


def _fitting_heads(width: int) -> int:
    """Few heads are quick on a CPU, so a narrow network has two."""
    return 2 if width < 256 else math.gcd(width, 4 if width < 512 else 8)
