"""The encoder: recurrent or convolutional layers, Transformer blocks, or one on top of the other.

Each layer takes x [B, S, D] and a mask [B, S], false on padding, and gives [B, S, D].
B: sentences, S: source tokens, D: width.
"""

import torch
from torch import Tensor, nn

from attnmt.model.config import ModelConfig
from attnmt.model.layers import CELLS, Residual, feed_forward, run_cells
from attnmt.model.self_attention import SelfAttention


class OneWay(nn.Module):
    """A recurrent layer that reads from left to right."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.rnn = CELLS[config.cell](config.width, config.width, batch_first=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return run_cells(self.rnn, x)


class Bidirectional(nn.Module):
    """Two recurrent layers of half the width, one for each direction, with outputs side by side.

    The backward one reads each row reversed within its length. So padding comes last for both, and
    cannot leak in; packed sequences are far slower.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.forwards = CELLS[config.cell](config.width, config.width // 2, batch_first=True)
        self.backwards = CELLS[config.cell](config.width, config.width // 2, batch_first=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        rows, columns = mask.shape
        position = torch.arange(columns, device=x.device)
        reversed_index = torch.where(mask, mask.sum(1, keepdim=True) - 1 - position, position)
        reversed_index = (
            reversed_index + columns * torch.arange(rows, device=x.device)[:, None]
        ).flatten()

        def reverse(y: Tensor) -> Tensor:
            return y.reshape(-1, y.shape[2]).index_select(0, reversed_index).view(rows, columns, -1)

        backwards = reverse(run_cells(self.backwards, reverse(x)))
        return torch.cat([run_cells(self.forwards, x), backwards], dim=2)


class Convolutional(nn.Module):
    """A gated convolution over five tokens (Gehring et al., 2017)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(config.width, 2 * config.width, 5, padding=2)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = (x * mask[..., None]).transpose(1, 2)
        return nn.functional.glu(self.convolution(x), dim=1).transpose(1, 2)


_LAYERS = {"one_way": OneWay, "bidirectional": Bidirectional, "convolutional": Convolutional}


class Block(nn.Module):
    """A Transformer block: self-attention, then a feed-forward layer."""

    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        self.residual = Residual(config.width, config.residual, dropout)
        self.attention = SelfAttention(config)
        self.feed_forward = feed_forward(config, dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.feed_forward(self.residual(x, self.attention(self.residual.pre_norm(x), mask)))


class Encoder(nn.Module):
    """Gives a state for each source token, and a summary of the sentence."""

    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        self.config = config
        self.recurrent = config.encoder in ("one_way", "bidirectional")
        count = range(config.encoder_layers if config.encoder in _LAYERS else 0)
        blocks = range(config.encoder_layers - len(count) + config.encoder_blocks)
        self.layers = nn.ModuleList(_LAYERS[config.encoder](config) for _ in count)
        self.residuals = nn.ModuleList(
            Residual(config.width, config.residual, dropout) for _ in count
        )
        self.blocks = nn.ModuleList(Block(config, dropout) for _ in blocks)
        self.norm = nn.LayerNorm(config.width) if config.residual else nn.Identity()

    def forward(self, x: Tensor, mask: Tensor, memory_mask: Tensor) -> Tensor:
        """Embeddings [B, S, D] to states [B, S, D]. Attention runs over the wider `memory_mask`."""
        if not self.recurrent:
            x = x + _positions(x)
        for layer, residual in zip(self.layers, self.residuals, strict=True):
            assert isinstance(residual, Residual)
            x = residual(x, layer(residual.pre_norm(x), mask))
        for block in self.blocks:
            x = block(x, memory_mask)
        return self.norm(x)

    def summary(self, states: Tensor, mask: Tensor) -> Tensor:
        """[B, D]: where each direction finished reading, or else the mean state."""
        if not self.recurrent:
            return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        last = states[torch.arange(mask.shape[0], device=mask.device), mask.sum(1) - 1]
        if self.config.encoder == "one_way":
            return last
        half = self.config.width // 2
        return torch.cat([last[:, :half], states[:, 0, half:]], dim=1)


def _positions(x: Tensor) -> Tensor:
    """Sinusoidal position encodings [S, D], for the layers that cannot tell where they are."""
    feature = torch.arange(x.shape[2], device=x.device)
    angles = torch.arange(x.shape[1], device=x.device)[:, None] / 1000 ** (feature / x.shape[2])
    return (angles + feature % 2 * torch.pi / 2).sin()
