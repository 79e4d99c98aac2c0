"""Dropout, residual connections, feed-forward and recurrent layers, for encoder and decoder.

B: sentences, T: tokens, N: hypotheses, D: width.
"""

from contextlib import nullcontext

import torch
from torch import Tensor, nn

from attnmt.model.config import ModelConfig

CELLS: dict[str, type[nn.RNN | nn.GRU | nn.LSTM]] = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
_CPU_HAS_BFLOAT16 = torch.backends.mkldnn.is_available() and (
    torch.ops.mkldnn._is_mkldnn_bf16_supported()
)


class SentenceDropout(nn.Module):
    """Drops the same features at every position of a sentence (Gal and Ghahramani, 2016).

    Drawing random numbers is slow on a CPU, and this needs T times fewer.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def mask(self, x: Tensor) -> Tensor:
        shape = (len(x), *[1] * (x.dim() - 2), x.shape[-1])
        return (torch.rand(shape, device=x.device) >= self.rate).to(x.dtype) / (1 - self.rate)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.mask(x) if self.training and self.rate else x


class Residual(nn.Module):
    """A pre-norm residual connection: `residual(x, layer(residual.pre_norm(x)))`.

    That is x + dropout(layer(norm(x))), or only dropout(layer(x)) unless `enabled`.
    """

    def __init__(self, width: int, enabled: bool, dropout: float) -> None:
        super().__init__()
        self.enabled = enabled
        self.pre_norm = nn.LayerNorm(width) if enabled else nn.Identity()
        self.dropout = SentenceDropout(dropout)

    def forward(self, x: Tensor, output: Tensor) -> Tensor:
        return x + self.dropout(output) if self.enabled else self.dropout(output)


class FeedForward(nn.Module):
    """Two linear layers with a ReLU between them, inside a residual connection."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.residual = Residual(width, enabled=True, dropout=dropout)
        self.up = nn.Linear(width, hidden, bias=False)
        self.down = nn.Linear(hidden, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.residual(x, self.down(self.up(self.residual.pre_norm(x)).relu()))


def feed_forward(config: ModelConfig, dropout: float) -> nn.Module:
    hidden = config.feed_forward
    return FeedForward(config.width, hidden, dropout) if hidden else nn.Identity()


def run_cells(rnn: nn.RNNBase, x: Tensor, state: tuple[Tensor, ...] | None = None) -> Tensor:
    """All steps of `rnn` in one fused kernel: x [B, T, in] gives h [B, T, D].

    On CUDA it stays out of autocast, which may pick float16 for it, where gradients underflow.
    So it does on a CPU for which oneDNN has no bfloat16 kernel. cuDNN needs a contiguous state.
    """
    first = state and tuple(part[None].float().contiguous() for part in state)
    in_float32 = x.is_cuda or not _CPU_HAS_BFLOAT16
    with torch.autocast(x.device.type, enabled=False) if in_float32 else nullcontext():
        x = x.float() if in_float32 else x
        return rnn(x, first if isinstance(rnn, nn.LSTM) else first and first[0])[0]


def step_cell(rnn: nn.RNNBase, x: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """One step of `rnn`, on its own weights: x [N, in] and (h,) or (h, c) give the next state.

    torch's fused kernels run whole sequences fastest. A single step is spelt out, so that an
    exported graph shows its two matrix products, and can run them in int8.
    """
    weights = dict(rnn.named_parameters())
    from_input = nn.functional.linear(x, weights["weight_ih_l0"], weights["bias_ih_l0"])
    from_state = nn.functional.linear(state[0], weights["weight_hh_l0"], weights["bias_hh_l0"])
    if isinstance(rnn, nn.LSTM):
        input_gate, forget_gate, cell_gate, output_gate = (from_input + from_state).chunk(4, dim=1)
        cell = forget_gate.sigmoid() * state[1] + input_gate.sigmoid() * cell_gate.tanh()
        return output_gate.sigmoid() * cell.tanh(), cell
    if isinstance(rnn, nn.GRU):
        reset_x, update_x, candidate_x = from_input.chunk(3, dim=1)
        reset_h, update_h, candidate_h = from_state.chunk(3, dim=1)
        candidate = (candidate_x + (reset_x + reset_h).sigmoid() * candidate_h).tanh()
        return (candidate + (update_x + update_h).sigmoid() * (state[0] - candidate),)
    return ((from_input + from_state).tanh(),)
