"""The decoders. Each block of one has cross-attention and a feed-forward layer.

They turn target embeddings into outputs, all at once (`forward`) or one by one (`step`). Their
blocks share one set of the source's keys and values, so more blocks need no more memory.

B: sentences, S and T: source and target tokens, N: hypotheses, K: the beam's width, D: width.
"""

from itertools import batched
from typing import Any

import torch
from torch import Tensor, nn

from attnmt.model.attention import Attended, Multiplicative, Summary, attend, build_attention
from attnmt.model.config import ModelConfig
from attnmt.model.layers import CELLS, Residual, feed_forward, run_cells, step_cell
from attnmt.model.light_recurrent import LightRecurrent
from attnmt.model.protocol import BeamLayout, DecoderState, Memory
from attnmt.model.self_attention import CausalSelfAttention


class CrossAttention(nn.Module):
    """A block's own side of attention: it makes the query, and merges the context into x.

    Without residual connections the merge is tanh(W [x; context]) (Luong et al., 2015).
    """

    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        width, projected = config.width, config.attention in ("additive", "multi_head")
        self.residual = Residual(width, config.residual, dropout)
        self.project = nn.Linear(width, width, bias=False) if projected else nn.Identity()
        self.combine = nn.Linear(width * (1 if config.residual else 2), width, bias=False)

    def query(self, x: Tensor) -> Tensor:
        return self.project(self.residual.pre_norm(x))

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        if self.residual.enabled:
            return self.residual(x, self.combine(context))
        return self.residual(x, self.combine(torch.cat([x, context], dim=-1)).tanh())


class RecurrentDecoder(nn.Module):
    """One recurrent layer, then the blocks.

    The state is the hidden state, then the cell state of an LSTM, then the last output with input
    feeding.
    """

    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        width, blocks = config.width, range(config.decoder_blocks)
        self.config = config
        # Bahdanau attends before the recurrent step, which takes the context in; Luong after it.
        self.attends_first = config.attention in ("additive", "summary")
        self.needs_stepping = config.attention == "additive" or config.input_feeding
        inputs = width * (2 if self.attends_first or config.input_feeding else 1)
        self.rnn_states = 2 if config.cell == "lstm" else 1
        bridged = config.start_from_summary
        self.bridge = nn.Linear(width, width * self.rnn_states) if bridged else None
        self.rnn = CELLS[config.cell](inputs, width, batch_first=True)
        self.rnn_residual = Residual(width, config.residual, dropout)
        self.attention = build_attention(config)
        self.cross_attentions = nn.ModuleList(
            CrossAttention(config, dropout) for _ in blocks if self.attention
        )
        self.feed_forwards = nn.ModuleList(feed_forward(config, dropout) for _ in blocks)
        self.norm = nn.LayerNorm(width)

    def start(self, states: Tensor, mask: Tensor, summary: Tensor) -> tuple[Memory, DecoderState]:
        """The encoder's states [B, S, D] and summary [B, D] to the memory and the first state."""
        memory: Memory = ()
        if isinstance(self.attention, Summary):
            memory = (summary,)
        elif self.attention:
            memory = self.attention.precompute(states, mask)
        zeros = torch.zeros_like(summary)
        initial = [zeros] * self.rnn_states
        if self.bridge:
            initial = self.bridge(summary).tanh().to(zeros.dtype).chunk(self.rnn_states, dim=1)
        return memory, DecoderState((*initial, *[zeros] * self.config.input_feeding))

    def forward(self, x: Tensor, memory: Memory, state: DecoderState) -> Tensor:
        """Embeddings [B, T, D] to outputs [B, T, D]. Not for a decoder that `needs_stepping`."""
        inputs, first = self.rnn_residual.pre_norm(x), None
        if self.attends_first:
            first = self._attend(0, x, memory, None)
            inputs = torch.cat([inputs, first.context], dim=2)
        x = self.rnn_residual(x, run_cells(self.rnn, inputs, state.tensors))
        return self._blocks(x, first, memory, None)[0]

    def step(
        self, x: Tensor, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> tuple[Tensor, DecoderState, Tensor | None]:
        """Embeddings [N, D] to outputs [N, D], the next state and weights [B, heads, K, S]."""
        inputs, first = self.rnn_residual.pre_norm(x), None
        if self.attends_first:
            first = self._attend(0, state.tensors[0], memory, layout)
            inputs = torch.cat([inputs, first.context], dim=1)
        elif self.config.input_feeding:
            inputs = torch.cat([inputs, state.tensors[-1]], dim=1)
        recurrent = step_cell(self.rnn, inputs, state.tensors)
        output, weights = self._blocks(self.rnn_residual(x, recurrent[0]), first, memory, layout)
        return output, DecoderState((*recurrent, *[output] * self.config.input_feeding)), weights

    def _blocks(
        self, x: Tensor, first: Attended | None, memory: Memory, layout: BeamLayout | None
    ) -> tuple[Tensor, Tensor | None]:
        """Run the blocks on x, and give the last one's attention weights too.

        `first` is the first block's attention, if that came before the recurrent layer.
        """
        weights = None
        for block, layer in enumerate(self.feed_forwards):
            if self.attention:
                attended = first if first and block == 0 else self._attend(block, x, memory, layout)
                x, weights = self.cross_attentions[block](x, attended.context), attended.weights
            x = layer(x)
        return self.norm(x), weights

    def _attend(self, block: int, x: Tensor, memory: Memory, layout: BeamLayout | None) -> Attended:
        layer = self.cross_attentions[block]
        assert self.attention and isinstance(layer, CrossAttention)
        return attend(self.attention, layer.query(x), memory, layout)


class TransformerBlock(nn.Module):
    """A layer over the target so far, then cross-attention, then a feed-forward layer."""

    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        self.residual = Residual(config.width, config.residual, dropout)
        light = config.decoder == "light_recurrent"
        self.history = LightRecurrent(config) if light else CausalSelfAttention(config)
        self.cross_attention = CrossAttention(config, dropout)
        self.feed_forward = feed_forward(config, dropout)

    def forward(
        self,
        x: Tensor,
        attention: nn.Module,
        memory: Memory,
        state: tuple[Tensor, ...] = (),
        layout: BeamLayout | None = None,
    ) -> tuple[Tensor, tuple[Tensor, ...], Tensor | None]:
        """Outputs, the next state and attention weights, for [B, T, D] or one step's [N, D]."""
        inputs = self.residual.pre_norm(x)
        output, state = self.history.step(inputs, state) if layout else (self.history(inputs), ())
        x = self.residual(x, output)
        context, weights = attend(attention, self.cross_attention.query(x), memory, layout)
        return self.feed_forward(self.cross_attention(x, context)), state, weights


class TransformerDecoder(nn.Module):
    """Blocks that each begin with self-attention or a light recurrent layer, and keep its state."""

    needs_stepping = False

    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        self.attention = Multiplicative(config)
        self.blocks: Any = nn.ModuleList(
            TransformerBlock(config, dropout) for _ in range(config.decoder_blocks)
        )
        self.norm = nn.LayerNorm(config.width)

    def start(self, states: Tensor, mask: Tensor, summary: Tensor) -> tuple[Memory, DecoderState]:
        zeros = torch.zeros_like(summary)
        initial = (tensor for block in self.blocks for tensor in block.history.start(zeros))
        return self.attention.precompute(states, mask), DecoderState(tuple(initial))

    def forward(self, x: Tensor, memory: Memory, state: DecoderState) -> Tensor:
        for block in self.blocks:
            x = block(x, self.attention, memory)[0]
        return self.norm(x)

    def step(
        self, x: Tensor, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> tuple[Tensor, DecoderState, Tensor | None]:
        tensors: list[Tensor] = []
        each = batched(state.tensors, len(state.tensors) // len(self.blocks))  # noqa: B911
        for block, own in zip(self.blocks, each, strict=True):
            x, own, weights = block(x, self.attention, memory, own, layout)
            tensors += own
        return self.norm(x), DecoderState(tuple(tensors)), weights
