"""Muon for the hidden matrices and AdamW for the rest, as one optimiser.

Muon (Jordan et al., 2024) steps along the momentum with its singular values all set to about one.
`torch.optim.Muon` does that matrix by matrix and always in bfloat16, which is six times slower
than float32 on a CPU without it; here matrices of one shape go together, in the run's precision.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 4


class Muon(torch.optim.Optimizer):
    """Each group has `lr`, `weight_decay` and `muon`, which is false where AdamW is to be used."""

    def __init__(self, groups: list[dict[str, Any]], momentum: float, dtype: torch.dtype) -> None:
        super().__init__(groups, {})
        self.momentum, self.dtype = momentum, dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                params = [param for param in group["params"] if param.grad is not None]
                (self._muon if group["muon"] else self._adamw)(params, group)
        return loss

    def _muon(self, params: list[Tensor], group: dict[str, Any]) -> None:
        by_shape = defaultdict(list)
        for param in params:
            by_shape[param.shape].append(param)
        for same in by_shape.values():
            grads = torch.stack([param.grad for param in same]).flatten(2)  # type: ignore[misc]
            state = self.state[same[0]]
            if not state:
                state["momentum"] = torch.zeros_like(grads)
            momentum = state["momentum"].lerp_(grads, 1 - self.momentum)
            steps = _orthogonalise(grads.lerp_(momentum, self.momentum).to(self.dtype))
            rate = group["lr"] * max(1, steps.shape[1] / steps.shape[2]) ** 0.5
            steps = steps.to(grads.dtype, memory_format=torch.contiguous_format)
            torch._foreach_mul_(same, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(same, steps.reshape(-1, *same[0].shape).unbind(), alpha=-rate)

    def _adamw(self, params: list[Tensor], group: dict[str, Any]) -> None:
        states = [self.state[param] for param in params]
        for param, state in zip(params, states, strict=True):
            if not state:
                state["mean"], state["square"] = torch.zeros_like(param), torch.zeros_like(param)
                state["count"] = param.new_zeros(())
        adamw(
            params,
            [param.grad for param in params],  # type: ignore[misc]
            [state["mean"] for state in states],
            [state["square"] for state in states],
            [],
            [state["count"] for state in states],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.98,
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            eps=1e-9,
            maximize=False,
        )


def _orthogonalise(x: Tensor) -> Tensor:
    """Matrices [M, rows, columns] with their singular values brought near one."""
    tall = x.shape[1] > x.shape[2]
    x = x.mT.contiguous() if tall else x
    x = x / (torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True) + 1e-12)
    for a, b, c in _NEWTON_SCHULZ:
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x
