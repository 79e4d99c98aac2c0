"""The `model` section: one family of networks, from the classic ones to the default."""

from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from attnmt.common.section import Section

Cell = Literal["rnn", "gru", "lstm"]
AttentionKind = Literal["none", "summary", "additive", "dot", "general", "multi_head"]


class ModelConfig(Section):
    width: PositiveInt = 192
    cell: Cell = "lstm"
    encoder: Literal["one_way", "bidirectional", "convolutional"] = "bidirectional"
    encoder_layers: PositiveInt = 2
    attention: AttentionKind = "multi_head"
    decoder_blocks: PositiveInt = 2
    heads: PositiveInt = 2
    input_feeding: bool = False
    start_from_summary: bool = False
    residual: bool = True
    feed_forward: NonNegativeInt = 512

    @property
    def attends(self) -> bool:
        return self.attention not in ("none", "summary")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.attention == "none" and not self.start_from_summary:
            raise ValueError(
                "with attention: none the decoder never sees the source, "
                "unless start_from_summary is true"
            )
        if self.input_feeding and self.attention not in ("dot", "general", "multi_head"):
            raise ValueError("input_feeding needs dot, general or multi_head attention")
        if self.attention == "multi_head" and self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.encoder == "bidirectional" and self.width % 2:
            raise ValueError("a bidirectional encoder needs an even width")
        return self
