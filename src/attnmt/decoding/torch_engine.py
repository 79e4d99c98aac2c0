"""Runs the network in torch: on a GPU, during training, and as the float32 reference."""

import numpy as np
import torch
from torch import Tensor

from attnmt.decoding.engine import Arrays
from attnmt.model.decoder import Seating
from attnmt.model.network import Network


class TorchEngine:
    """`network` must be in evaluation mode. With `mixed`, products are in float16."""

    workers = 1

    def __init__(self, network: Network, mixed: bool = False) -> None:
        self.network, self._mixed = network, mixed
        self.device = next(network.parameters()).device
        self.batch_tokens = 50_000 if self.device.type == "cuda" else 2_000

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, enabled=self._mixed)

    @torch.no_grad()
    def start(self, source: np.ndarray, padding: np.ndarray) -> tuple[Arrays, Arrays]:
        with self._precision():
            return self.network.start(self._tensor(source), self._tensor(padding))

    @torch.no_grad()
    def step(
        self, tokens: np.ndarray, memory: Arrays, state: Arrays, grid: np.ndarray, seats: np.ndarray
    ) -> tuple[Tensor, Arrays, Tensor | None]:
        seating = Seating(self._tensor(grid), self._tensor(seats))
        with self._precision():
            return self.network.step(self._tensor(tokens), memory, state, seating)

    def normalise(self, logits: Tensor) -> Tensor:
        return self.network.normalise(logits)

    def top(
        self, log_probs: Tensor, count: int, margin: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        values, tokens = log_probs.topk(count)
        return self.numpy(values), self.numpy(tokens)

    def numpy(self, array: Tensor) -> np.ndarray:
        return array.cpu().numpy()
