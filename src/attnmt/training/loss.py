"""The output layer and its cross-entropy, fused. N: tokens, D: width, V: vocabulary."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, pad

# On a CPU, this many rows of logits stay in cache from the product that makes them to the two that
# use their gradient. A GPU does best with few, large kernels.
_CPU_ROWS, _GPU_ROWS = 512, 16_384
# A kernel is compiled for each shape, so sizes are rounded up to this.
_MULTIPLE = 128
_FEWEST_DRAWN = 512


def output_loss(outputs: Tensor, weight: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """The summed cross-entropy of outputs [N, D], weight [V, D] and labels [N].

    On a CPU, the whole vocabulary would take two fifths of a step. So it is a sampled softmax
    (Jean et al., 2015): only the batch's own labels and a sample of the other tokens are scored,
    each drawn token counting for its share of the rest.
    """
    size = len(weight)
    if outputs.is_cpu:
        own, places = labels.unique(return_inverse=True)
        count = _MULTIPLE * math.ceil((len(own) + _FEWEST_DRAWN) / _MULTIPLE)
        if count < 0.7 * size:
            drawn = torch.rand(size).index_fill(0, own, -1).topk(count - len(own)).indices
            importance = torch.ones(count)
            importance[len(own) :] = (size - len(own)) / len(drawn)
            chosen = weight.index_select(0, torch.cat([own, drawn]))
            return _Fused.apply(outputs, chosen, places, smoothing, importance)
    return _Fused.apply(outputs, weight, labels, smoothing, weight.new_ones(size))


class _Fused(torch.autograd.Function):
    """Label-smoothed cross-entropy of `outputs @ weight.T`, summed, without keeping the logits.

    The gradient of the logits is softmax minus the smoothed labels, so each chunk's share of both
    gradients is computed at once. The value returned leaves the smoothing out, so that it is the
    logarithm of a perplexity.
    """

    @staticmethod
    def forward(
        ctx: Any,
        outputs: Tensor,
        weight: Tensor,
        labels: Tensor,
        smoothing: float,
        importance: Tensor,
    ) -> Tensor:
        """`importance`: how many tokens of the vocabulary each row of `weight` counts as."""
        device = outputs.device.type
        mixed = torch.is_autocast_enabled(device)
        dtype = torch.get_autocast_dtype(device) if mixed else outputs.dtype
        with torch.autocast(device, enabled=False):
            table, rows = weight.to(dtype), _CPU_ROWS if outputs.is_cpu else _GPU_ROWS
            bias = importance.log().to(dtype)
            spread = (smoothing * importance / importance.sum()).to(dtype)
            count, spare = len(labels), -len(labels) % _MULTIPLE
            # Rows of zeros add nothing to the weight's gradient.
            outputs, labels = pad(outputs.to(dtype), (0, 0, 0, spare)), pad(labels, (0, spare))
            output_grads, probabilities = [], []
            weight_grad = torch.zeros_like(table)
            for x, y in zip(outputs.split(rows), labels.split(rows), strict=True):
                grad = linear(x, table, bias).softmax(1)
                row = torch.arange(len(y), device=y.device)
                probability = grad[row, y]
                grad[row, y] = probability - (1 - smoothing)
                grad -= spread
                output_grads.append(grad @ table)
                weight_grad.addmm_(grad.T, x)
                probabilities.append(probability)
            ctx.save_for_backward(torch.cat(output_grads)[:count].float(), weight_grad.float())
            return -torch.cat(probabilities)[:count].float().clamp_min(1e-30).log().sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        output_grad, weight_grad = ctx.saved_tensors
        return output_grad * grad, weight_grad * grad, None, None, None
