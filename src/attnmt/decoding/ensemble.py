"""Several networks with the same vocabularies, searched as one."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from attnmt.decoding.engine import Engine
from attnmt.model.protocol import Array, BeamLayout, DecoderOutput, DecoderState, Memory


class EnsembleEngine:
    """An `Engine` that averages the log-probabilities of `engines`, which are of one kind.

    Its memory and its state are theirs, end to end. The attention weights are the first one's.
    """

    def __init__(self, engines: Sequence[Engine]) -> None:
        self.engines, self._first = engines, engines[0]
        self.xp, self.device = self._first.xp, self._first.device
        self.workers, self.steps_per_sync = self._first.workers, self._first.steps_per_sync
        self.batch_tokens = self._first.batch_tokens
        self._sizes: list[tuple[int, int]] = []

    def encode(self, source: np.ndarray, padding: np.ndarray) -> tuple[Memory, DecoderState]:
        encoded = [engine.encode(source, padding) for engine in self.engines]
        self._sizes = [(len(memory), len(state.tensors)) for memory, state in encoded]
        memories, states = zip(*encoded, strict=True)
        return tuple(chain.from_iterable(memories)), _joined(states)

    def step(
        self, tokens: Array, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> DecoderOutput:
        memories, tensors, outputs = iter(memory), iter(state.tensors), []
        for engine, (memory_size, state_size) in zip(self.engines, self._sizes, strict=True):
            own = DecoderState(tuple(islice(tensors, state_size)))
            outputs.append(engine.step(tokens, tuple(islice(memories, memory_size)), own, layout))
        # Logits differ from log-probabilities by a constant, which the softmax then removes.
        logits = sum(output.logits for output in outputs) / len(outputs)
        return DecoderOutput(logits, _joined([x.state for x in outputs]), outputs[0].attention)

    def log_softmax(self, logits: Array) -> Array:
        return self._first.log_softmax(logits)

    def top_k(self, log_probs: Array, count: int, margin: float = np.inf) -> tuple[Array, Array]:
        return self._first.top_k(log_probs, count, margin)

    def array(self, array: np.ndarray) -> Array:
        return self._first.array(array)

    def numpy(self, array: Array) -> np.ndarray:
        return self._first.numpy(array)


def _joined(states: Sequence[DecoderState]) -> DecoderState:
    return DecoderState(tuple(tensor for state in states for tensor in state.tensors))
