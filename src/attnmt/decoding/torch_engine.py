"""Runs a network in torch: on a GPU, during training, and as the float32 reference."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from attnmt.common.processes import usable_cores
from attnmt.errors import UserError
from attnmt.model.protocol import BeamLayout, DecoderOutput, DecoderState, EncoderDecoder, Memory

# With this many in a batch, the logits of four workers' beams take under half of a GPU's memory.
_TOKENS_PER_GIGABYTE = 1_200


class TorchEngine:
    """An `Engine` over a network in evaluation mode. With `mixed`, products are in float16."""

    xp: ModuleType = torch

    def __init__(self, network: EncoderDecoder, mixed: bool = False) -> None:
        self.network, self._mixed = network, mixed
        self.device = next(network.parameters()).device
        self._on_gpu = self.device.type == "cuda"
        self.batch_tokens = 2_000
        if self._on_gpu:
            gigabytes = torch.cuda.get_device_properties(self.device).total_memory / 2**30
            self.batch_tokens = int(min(50_000, _TOKENS_PER_GIGABYTE * gigabytes))
        self.steps_per_sync = 4 if self._on_gpu else 1
        # One core cannot prepare and restore text as fast as a GPU decodes it.
        self.workers = min(usable_cores(), 4) if self._on_gpu else 1

    def array(self, array: np.ndarray) -> Tensor:
        # On MPS, a copy that does not block may read the array after it has changed.
        return torch.from_numpy(array).to(self.device, non_blocking=self._on_gpu)

    @contextmanager
    def _precision(self) -> Iterator[None]:
        """Left alone, cuDNN would round the products of float32 to TF32."""
        exact = self._on_gpu and not self._mixed
        with (
            _enough_memory(),
            torch.autocast(self.device.type, enabled=self._mixed),
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False) if exact else nullcontext(),
        ):
            yield

    @torch.no_grad()
    def encode(self, source: np.ndarray, padding: np.ndarray) -> tuple[Memory, DecoderState]:
        with self._precision():
            return self.network.encode(self.array(source), self.array(padding))

    @torch.no_grad()
    def step(
        self, tokens: Tensor, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> DecoderOutput:
        with self._precision():
            return self.network.step(tokens, memory, state, layout)

    def log_softmax(self, logits: Tensor) -> Tensor:
        with _enough_memory():
            return logits.float().log_softmax(1)

    def top_k(self, log_probs: Tensor, count: int, margin: float = np.inf) -> tuple[Tensor, Tensor]:
        return log_probs.topk(count)

    def numpy(self, array: Tensor) -> np.ndarray:
        return array.cpu().numpy()


@contextmanager
def _enough_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise UserError(
            "the GPU ran out of memory in a search. Stop what else uses it, or use the CPU"
        ) from None
