"""A light recurrent layer: the simpler simple recurrent unit (SSRU: Kim et al., 2019).

Its gates depend on the input alone, so only an elementwise recurrence has to go step by step.
B: sentences, T: tokens, N: hypotheses, D: width.
"""

from typing import Any

import torch
from torch import Tensor, nn

from attnmt.model.config import ModelConfig


class LightRecurrent(nn.Module):
    """cell = forget * cell + (1 - forget) * W x, and the output is relu(cell)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.gates = nn.Linear(config.width, 2 * config.width)

    def _gates(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """How much of the cell to keep, and what to add to it."""
        forget, candidate = self.gates(x).chunk(2, dim=-1)
        forget = forget.sigmoid()
        return forget, (1 - forget) * candidate

    def start(self, zeros: Tensor) -> tuple[Tensor, ...]:
        return (zeros,)

    def forward(self, x: Tensor) -> Tensor:
        """[B, T, D] to [B, T, D]."""
        return _Recurrence.apply(*self._gates(x)).relu()

    def step(self, x: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, tuple[Tensor, ...]]:
        """x [N, D] to [N, D], and the next state."""
        forget, added = self._gates(x)
        cell = forget * state[0] + added
        return cell.relu(), (cell,)


class _Recurrence(torch.autograd.Function):
    """cell[t] = forget[t] * cell[t - 1] + added[t], over [B, T, D], with one kernel for each t."""

    @staticmethod
    def forward(ctx: Any, forget: Tensor, added: Tensor) -> Tensor:
        cells = added.clone()
        steps, forgets = cells.unbind(1), forget.unbind(1)
        for t in range(1, len(steps)):
            steps[t].addcmul_(forgets[t], steps[t - 1])
        ctx.save_for_backward(forget, cells)
        return cells

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        forget, cells = ctx.saved_tensors
        grad = grad.clone()
        steps, forgets = grad.unbind(1), forget.unbind(1)
        for t in reversed(range(1, len(steps))):
            steps[t - 1].addcmul_(forgets[t], steps[t])
        return grad * nn.functional.pad(cells[:, :-1], (0, 0, 1, 0)), grad
