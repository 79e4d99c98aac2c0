"""Attention: for each query, a weighted mean of the source's states.

`precompute` does the work that depends on the source alone, once. `forward` takes queries
[B, Q, D] and gives contexts [B, Q, D] and weights [B, heads, Q, S]. In training the Q queries are
a sentence's target positions; in a search they are its hypotheses.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from attnmt.model.config import ModelConfig
from attnmt.model.protocol import BeamLayout, Memory


class Attended(NamedTuple):
    """A context for each query, and the weights that made it, if there are any."""

    context: Tensor
    weights: Tensor | None


def padding_bias(mask: Tensor) -> Tensor:
    """A mask [B, S] to a bias on scores [B, 1, S], which gives padding a weight of exactly zero."""
    return (mask[:, None].float() - 1) * 1e4


class Additive(nn.Module):
    """score = v · tanh(query + U state) (Bahdanau et al., 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, width)
        self.energy = nn.Parameter(torch.randn(width) * width**-0.5)

    def precompute(self, states: Tensor, mask: Tensor) -> Memory:
        return self.key(states), states, padding_bias(mask)

    def forward(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        keys, values, bias = memory
        scores = ((queries[:, :, None] + keys[:, None]).tanh() * self.energy).sum(3)
        weights = (scores + bias).softmax(2)
        return weights @ values, weights[:, None]


class Multiplicative(nn.Module):
    """score = query · state (dot), or query · W state (general) (Luong et al., 2015).

    With several heads, each compares and averages its own slice of projected states
    (Vaswani et al., 2017).
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()

        def projection(wanted: bool) -> nn.Module:
            return nn.Linear(config.width, config.width, bias=False) if wanted else nn.Identity()

        several = config.attention == "multi_head"
        self.heads = config.heads if several else 1
        self.width, self.size = config.width, config.width // self.heads
        self.value = projection(several)
        self.key = projection(config.attention != "dot")
        # Unscaled, normalised states would saturate the softmax. States in (-1, 1) do not.
        self.scale = self.size**-0.5 if config.residual else 1.0

    def _split(self, x: Tensor) -> Tensor:
        """[B, L, D] to [B, heads, L, D / heads]."""
        return x.view(x.shape[0], -1, self.heads, self.size).transpose(1, 2)

    def precompute(self, states: Tensor, mask: Tensor) -> Memory:
        keys = self._split(self.key(states) * self.scale).transpose(2, 3)
        return keys, self._split(self.value(states)), padding_bias(mask)[:, None]

    def forward(self, queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        keys, values, bias = memory
        weights = (self._split(queries) @ keys + bias).softmax(3)
        contexts = (weights @ values).transpose(1, 2).reshape(queries.shape[0], -1, self.width)
        return contexts, weights


class Summary(nn.Module):
    """No attention: every query gets the same summary of the source (Cho et al., 2014)."""

    def forward(self, queries: Tensor, memory: Memory) -> tuple[Tensor, None]:
        return memory[0][:, None].expand_as(queries), None


def build_attention(config: ModelConfig) -> Additive | Multiplicative | Summary | None:
    if config.attention == "none":
        return None
    if config.attention == "summary":
        return Summary()
    return Additive(config.width) if config.attention == "additive" else Multiplicative(config)


def attend(
    attention: nn.Module, queries: Tensor, memory: Memory, layout: BeamLayout | None
) -> Attended:
    """Attend from target positions [B, T, D] or, given their `layout`, from hypotheses [N, D].

    The contexts have the queries' shape.
    """
    if layout is None:
        return Attended(*attention(queries, memory))
    # This is queries[layout.by_sentence], in the form that exports as a single Gather.
    contexts, weights = attention(nn.functional.embedding(layout.by_sentence, queries), memory)
    contexts = contexts.reshape(-1, queries.shape[1]).index_select(0, layout.flat_index)
    return Attended(contexts, weights)
