"""The output layer and its cross-entropy, fused. N: tokens, D: width, V: vocabulary."""

from typing import Any

import torch
from torch import Tensor

# On a CPU, this many rows of logits stay in cache from the product that makes them to the two that
# use their gradient. A GPU does best with few, large kernels.
_ROWS = {"cpu": 512, "cuda": 16_384}


class OutputLoss(torch.autograd.Function):
    """Label-smoothed cross-entropy of `outputs @ weight.T`, summed, without keeping the logits.

    The gradient of the logits is softmax minus the smoothed labels, so each chunk's share of both
    gradients is computed at once. The value returned leaves the smoothing out, so that it is the
    logarithm of a perplexity.
    """

    @staticmethod
    def forward(
        ctx: Any, outputs: Tensor, weight: Tensor, labels: Tensor, smoothing: float
    ) -> Tensor:
        """outputs [N, D], weight [V, D], labels [N] to the loss."""
        device = outputs.device.type
        mixed = torch.is_autocast_enabled(device)
        dtype = torch.get_autocast_dtype(device) if mixed else outputs.dtype
        with torch.autocast(device, enabled=False):
            table, rows = weight.to(dtype), _ROWS[device]
            output_grads, chances = [], []
            weight_grad = torch.zeros_like(table)
            for x, y in zip(outputs.to(dtype).split(rows), labels.split(rows), strict=True):
                grad = (x @ table.T).softmax(1)
                row = torch.arange(len(y), device=y.device)
                chance = grad[row, y]
                grad[row, y] = chance - (1 - smoothing)
                grad -= smoothing / len(table)
                output_grads.append(grad @ table)
                weight_grad.addmm_(grad.T, x)
                chances.append(chance)
            ctx.save_for_backward(torch.cat(output_grads).float(), weight_grad.float())
            return -torch.cat(chances).float().clamp_min(1e-30).log().sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        output_grad, weight_grad = ctx.saved_tensors
        return output_grad * grad, weight_grad * grad, None, None
