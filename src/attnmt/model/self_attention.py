"""Self-attention (Vaswani et al., 2017), for the encoder and, with a cache, for the decoder.

Each head's scores fall with distance, at a slope of its own (ALiBi: Press et al., 2022). So
attention starts out local, which a short training needs, and no sentence is too long for it.
B: sentences, T: tokens, N: hypotheses, D: width, H: heads.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from attnmt.model.attention import padding_bias
from attnmt.model.config import ModelConfig


class SelfAttention(nn.Module):
    """Attention from each position of a sentence to all of them."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads, self.size = config.heads, config.width // config.heads
        self.project = nn.Linear(config.width, 3 * config.width, bias=False)
        self.output = nn.Linear(config.width, config.width, bias=False)
        slopes = 2.0 ** -torch.linspace(0, 5, self.heads)
        self.slopes = nn.Buffer(slopes[:, None, None], persistent=False)

    def _split(self, x: Tensor) -> tuple[Tensor, ...]:
        """[B, T, 3 D] to queries, keys and values, each [B, H, T, D / H]."""
        return x.unflatten(2, (3 * self.heads, self.size)).transpose(1, 2).chunk(3, dim=1)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        weights = ((queries * self.size**-0.5) @ keys.transpose(2, 3) + bias).softmax(3)
        return (weights @ values).transpose(1, 2).flatten(2)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x [B, T, D] to [B, T, D]. `mask` may be wider than T, as the memory's is."""
        queries, keys, values = self._split(self.project(x))
        keys, values = (pad(y, (0, 0, 0, mask.shape[1] - x.shape[1])) for y in (keys, values))
        positions = torch.arange(mask.shape[1], device=x.device)
        distances = (torch.arange(x.shape[1], device=x.device)[:, None] - positions).abs()
        bias = padding_bias(mask)[:, None] - self.slopes * distances
        return self.output(self._attend(queries, keys, values, bias))


class CausalSelfAttention(SelfAttention):
    """Attention to a position and those before it. Its state is a cache of keys and values."""

    def start(self, zeros: Tensor) -> tuple[Tensor, ...]:
        """The empty cache, given zeros [N, D]."""
        return (zeros.new_zeros(zeros.shape[0], self.heads, 0, self.size),) * 2

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        positions = torch.arange(x.shape[1], device=x.device)
        distances = positions[:, None] - positions
        bias = (-self.slopes * distances).masked_fill(distances < 0, -torch.inf)
        queries, keys, values = self._split(self.project(x))
        return self.output(self._attend(queries, keys, values, bias))

    def step(self, x: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, tuple[Tensor, ...]]:
        """x [N, D] to [N, D], and the cache [N, H, T, D / H] with one more position."""
        query, *new = self._split(self.project(x)[:, None])
        keys, values = (torch.cat(both, dim=2) for both in zip(state, new, strict=True))
        bias = self.slopes * (torch.arange(keys.shape[2], device=x.device) - state[0].shape[2])
        return self.output(self._attend(query, keys, values, bias)[:, 0]), (keys, values)
