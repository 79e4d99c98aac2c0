"""Encoders: embeddings [B, S, D] in, one state per source token and a summary out."""

import torch
from torch import Tensor, nn

from attnmt.model.config import ModelConfig
from attnmt.model.layers import CELLS, Sublayer, run_cells


class OneWay(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.rnn = CELLS[config.cell](config.width, config.width, batch_first=True)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        return run_cells(self.rnn, x)


class Bidirectional(nn.Module):
    """The backward network reads each row reversed within its length.

    So padding comes last for both, and cannot leak in; packed sequences are far slower.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.forwards = CELLS[config.cell](config.width, config.width // 2, batch_first=True)
        self.backwards = CELLS[config.cell](config.width, config.width // 2, batch_first=True)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        rows, columns = real.shape
        place = torch.arange(columns, device=x.device)
        mirror = torch.where(real, real.sum(1, keepdim=True) - 1 - place, place)
        mirror = (mirror + columns * torch.arange(rows, device=x.device)[:, None]).flatten()

        def reverse(y: Tensor) -> Tensor:
            return y.reshape(-1, y.shape[2]).index_select(0, mirror).view(rows, columns, -1)

        backwards = reverse(run_cells(self.backwards, reverse(x)))
        return torch.cat([run_cells(self.forwards, x), backwards], dim=2)


class Convolutional(nn.Module):
    """A gated convolution over five tokens (Gehring et al., 2017)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(config.width, 2 * config.width, 5, padding=2)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        x = (x * real[..., None]).transpose(1, 2)
        return nn.functional.glu(self.convolution(x), dim=1).transpose(1, 2)


_LAYERS = {"one_way": OneWay, "bidirectional": Bidirectional, "convolutional": Convolutional}


class Encoder(nn.Module):
    def __init__(self, config: ModelConfig, dropout: float) -> None:
        super().__init__()
        self.config = config
        count = range(config.encoder_layers)
        self.layers = nn.ModuleList(_LAYERS[config.encoder](config) for _ in count)
        self.around = nn.ModuleList(Sublayer(config.width, config.residual, dropout) for _ in count)
        self.norm = nn.LayerNorm(config.width) if config.residual else nn.Identity()

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        """x [B, S, D] and real [B, S], false on padding, give states [B, S, D]."""
        if self.config.encoder == "convolutional":
            x = x + _positions(x)
        for layer, around in zip(self.layers, self.around, strict=True):
            assert isinstance(around, Sublayer)
            x = around.leave(x, layer(around.enter(x), real))
        return self.norm(x)

    def summary(self, states: Tensor, real: Tensor) -> Tensor:
        """[B, D]: where each direction finished reading, or the mean state of a convolution."""
        if self.config.encoder == "convolutional":
            return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        last = states[torch.arange(real.shape[0], device=real.device), real.sum(1) - 1]
        if self.config.encoder == "one_way":
            return last
        half = self.config.width // 2
        return torch.cat([last[:, :half], states[:, 0, half:]], dim=1)


def _positions(x: Tensor) -> Tensor:
    """Sinusoids [S, D], since a convolution cannot tell where it is."""
    feature = torch.arange(x.shape[2], device=x.device)
    angles = torch.arange(x.shape[1], device=x.device)[:, None] / 1000 ** (feature / x.shape[2])
    return (angles + feature % 2 * torch.pi / 2).sin()
