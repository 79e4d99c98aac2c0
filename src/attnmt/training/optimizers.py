"""The optimiser and its learning rate over time."""

from typing import Any

import torch

from attnmt.model.network import Network
from attnmt.training.config import TrainConfig
from attnmt.training.muon import Muon
from attnmt.training.recipe import shortness

_DECAYING_SHARE = 0.7


def build_optimizer(network: Network, config: TrainConfig, bfloat16: bool) -> torch.optim.Optimizer:
    """Build the optimiser. Each group keeps its `peak_lr`; biases and gains are not decayed."""
    assert config.learning_rate and config.steps
    short = shortness(config.steps)
    # Beside Muon, AdamW gets a share of its rate: more if narrow, when embeddings start larger.
    share = (0.25 - 0.11 * short) * max(1, 120 / network.config.width)
    adamw_share = share if config.optimizer == "muon" else 1
    groups: dict[str, dict[str, Any]] = {}
    for name, param in network.named_parameters():
        kind = "embedding" if "embedding" in name else "matrix" if param.dim() > 1 else "vector"
        muon = config.optimizer == "muon" and kind == "matrix"
        rate = config.learning_rate * (1 if muon else adamw_share)
        rate *= (config.embedding_rate or 1) if kind == "embedding" else 1
        decay = 0.0 if kind == "vector" else config.weight_decay
        group = {"params": [], "lr": rate, "peak_lr": rate, "weight_decay": decay, "muon": muon}
        groups.setdefault(kind, group)["params"].append(param)
    if config.optimizer == "muon":
        dtype = torch.bfloat16 if bfloat16 else torch.float32
        return Muon(list(groups.values()), 0.95 - 0.1 * short, dtype)
    if config.optimizer == "adam":
        return torch.optim.AdamW(list(groups.values()), betas=(0.9, 0.98), fused=True)
    return torch.optim.SGD(list(groups.values()), momentum=0.9)


def set_learning_rate(optimizer: torch.optim.Optimizer, step: int, steps: int) -> None:
    """A short warm-up, a plateau, then a straight line to zero."""
    warm_up = min(50 - 35 * shortness(steps), steps / 10)
    share = min((step + 1) / warm_up, 1, (steps - step) / (_DECAYING_SHARE * steps))
    for group in optimizer.param_groups:
        group["lr"] = share * group["peak_lr"]
