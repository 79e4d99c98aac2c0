"""The decoder: a recurrent layer, a look at the source, and a feed-forward block.

B: sentences, T: target tokens, N: hypotheses, K: seats for hypotheses per sentence, D: width.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from attnmt.model.attention import Memory, Summary, build_attention
from attnmt.model.config import ModelConfig
from attnmt.model.layers import CELLS, FeedForward, Sublayer, run_cells, step_cell

State = tuple[Tensor, ...]


class Seating(NamedTuple):
    """Which sentence each hypothesis reads, so that memory is not repeated per hypothesis.

    grid [B, K]: the hypothesis in each seat (any, if it is empty). seats [N]: the inverse.
    """

    grid: Tensor
    seats: Tensor


class Decoder(nn.Module):
    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        width = config.width
        self.config = config
        # Bahdanau attends before the recurrent step, which takes the context in; Luong after it.
        self.attends_first = config.attention in ("additive", "summary")
        self.needs_stepping = config.attention == "additive" or config.input_feeding
        inputs = width * (2 if self.attends_first or config.input_feeding else 1)
        self.bridge = nn.Linear(width, width) if config.start_from_summary else None
        self.rnn = CELLS[config.cell](inputs, width, batch_first=True)
        self.around_rnn = Sublayer(width, config.residual, dropout)
        self.attention = build_attention(config)
        if self.attention:
            self.around_attention = Sublayer(width, config.residual, dropout)
            self.combine = nn.Linear(width * (1 if config.residual else 2), width, bias=False)
        self.feed_forward = (
            FeedForward(width, config.feed_forward, dropout)
            if config.feed_forward
            else nn.Identity()
        )
        self.norm = nn.LayerNorm(width)

    def start(self, states: Tensor, real: Tensor, summary: Tensor) -> tuple[Memory, State]:
        """Memory is fixed per sentence. State is (h, c if an LSTM, last output if it is fed)."""
        memory: Memory = ()
        if isinstance(self.attention, Summary):
            memory = (summary,)
        elif self.attention:
            memory = self.attention.remember(states, real)
        zeros = torch.zeros_like(summary)
        hidden = self.bridge(summary).tanh().to(zeros.dtype) if self.bridge else zeros
        return memory, (
            hidden,
            *[zeros] * ((self.config.cell == "lstm") + self.config.input_feeding),
        )

    def forward(self, x: Tensor, memory: Memory, state: State) -> Tensor:
        """Embeddings [B, T, D] to outputs [B, T, D] in one go, for all but `needs_stepping`."""
        inputs, context = self.around_rnn.enter(x), None
        if self.attends_first:
            context, _ = self._attend(x, memory, None)
            inputs = torch.cat([inputs, context], dim=2)
        hidden = run_cells(self.rnn, inputs, state)
        return self._finish(x, hidden, context, memory, None)[0]

    def step(
        self, x: Tensor, memory: Memory, state: State, seating: Seating
    ) -> tuple[Tensor, State, Tensor | None]:
        """Embeddings [N, D] to outputs [N, D], the next state and attention weights [N, S]."""
        inputs, context, early_weights = self.around_rnn.enter(x), None, None
        if self.attends_first:
            context, early_weights = self._attend(state[0], memory, seating)
            inputs = torch.cat([inputs, context], dim=1)
        elif self.config.input_feeding:
            inputs = torch.cat([inputs, state[-1]], dim=1)
        state = step_cell(self.rnn, inputs, state)
        output, weights = self._finish(x, state[0], context, memory, seating)
        if self.config.input_feeding:
            state = (*state, output)
        return output, state, early_weights if self.attends_first else weights

    def _finish(
        self,
        x: Tensor,
        hidden: Tensor,
        context: Tensor | None,
        memory: Memory,
        seating: Seating | None,
    ) -> tuple[Tensor, Tensor | None]:
        """Everything after the recurrent layer, for one position or all of them."""
        x, weights = self.around_rnn.leave(x, hidden), None
        if self.attention:
            if context is None:
                context, weights = self._attend(self.around_attention.enter(x), memory, seating)
            if self.config.residual:
                mixed = self.combine(context)
            else:
                mixed = self.combine(torch.cat([x, context], dim=-1)).tanh()
            x = self.around_attention.leave(x, mixed)
        return self.norm(self.feed_forward(x)), weights

    def _attend(
        self, x: Tensor, memory: Memory, seating: Seating | None
    ) -> tuple[Tensor, Tensor | None]:
        assert self.attention
        queries = self.attention.query(x)
        if seating is None:
            return self.attention(queries, memory)
        contexts, weights = self.attention(queries[seating.grid], memory)

        def unseat(y: Tensor) -> Tensor:
            return y.reshape(-1, y.shape[2]).index_select(0, seating.seats)

        return unseat(contexts), None if weights is None else unseat(weights)
