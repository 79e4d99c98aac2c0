"""Runs the exported int8 graphs in ONNX Runtime: the CPU's engine, which needs no torch."""

from pathlib import Path
from types import ModuleType

import numpy as np
import onnxruntime

from attnmt.common.processes import usable_cores
from attnmt.model import onnx_format
from attnmt.model.protocol import BeamLayout, DecoderOutput, DecoderState, Memory

onnxruntime.disable_telemetry_events()


class OnnxEngine:
    """An `Engine` over a model folder's graphs.

    Each call runs on one thread: whole batches share cores better than small products do.
    """

    batch_tokens, steps_per_sync = 1_000, 1
    xp: ModuleType = np
    device = "cpu"

    def __init__(self, folder: Path) -> None:
        self.workers = min(usable_cores(), 8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It plans per input shape, and ours keep changing.
        options.log_severity_level = 3
        # Loaded from bytes, a graph cannot refer to other files.
        self._encode, self._step, self._log_softmax = (
            onnxruntime.InferenceSession(
                (folder / name).read_bytes(), options, providers=["CPUExecutionProvider"]
            )
            for name in (onnx_format.ENCODE, onnx_format.STEP, onnx_format.NORMALISE)
        )
        self._memories = onnx_format.count_memories([x.name for x in self._encode.get_outputs()])
        # A graph has no input for what it does not use, as when a model has no attention.
        self._encode_inputs, self._step_inputs = (
            [x.name for x in session.get_inputs()] for session in (self._encode, self._step)
        )

    def encode(self, source: np.ndarray, padding: np.ndarray) -> tuple[Memory, DecoderState]:
        # A lone sentence runs twice: a product with one row takes a kernel that rounds differently.
        rows = np.arange(max(2, len(source))) % len(source)
        feed = onnx_format.encode_inputs(source[rows], padding[rows])
        outputs = self._encode.run(None, {name: feed[name] for name in self._encode_inputs})
        arrays = tuple(array[: len(source)] for array in outputs)
        return arrays[: self._memories], DecoderState(arrays[self._memories :])

    def step(
        self, tokens: np.ndarray, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> DecoderOutput:
        feed = onnx_format.step_inputs(tokens, memory, state, layout)
        logits, *rest = self._step.run(None, {name: feed[name] for name in self._step_inputs})
        attention = rest.pop() if len(rest) > len(state.tensors) else None
        return DecoderOutput(logits, DecoderState(tuple(rest)), attention)

    def log_softmax(self, logits: np.ndarray) -> np.ndarray:
        return self._log_softmax.run(None, {onnx_format.LOGITS: logits})[0]

    def top_k(
        self, log_probs: np.ndarray, count: int, margin: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take the argmax `count` times: it is vectorised so well that it beats a partial sort."""
        values = np.full((len(log_probs), count), -np.inf, np.float32)
        tokens = np.zeros((len(log_probs), count), np.int64)
        rows = np.arange(len(log_probs))
        for rank in range(count):
            best = np.arange(len(rows)), log_probs.argmax(1)
            values[rows, rank], tokens[rows, rank] = log_probs[best], best[1]
            log_probs[best] = -np.inf
            if rank and margin < np.inf:
                close = values[rows, rank] > values[rows, 0] - margin
                rows, log_probs = rows[close], log_probs[close]
                if not len(rows):
                    break
        return values, tokens

    def array(self, array: np.ndarray) -> np.ndarray:
        return array

    def numpy(self, array: np.ndarray) -> np.ndarray:
        return array
