"""Runs the exported int8 graphs in ONNX Runtime: the CPU's engine, which needs no torch."""

from pathlib import Path

import numpy as np
import onnxruntime

from attnmt.common.processes import usable_cores
from attnmt.decoding.engine import Arrays

onnxruntime.disable_telemetry_events()


class OnnxEngine:
    """Each call runs on one thread: whole batches share cores better than small products do."""

    batch_tokens = 1_000

    def __init__(self, folder: Path) -> None:
        self.workers = min(usable_cores(), 8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It plans per input shape, and ours keep changing.
        options.log_severity_level = 3
        # Loaded from bytes, a graph cannot refer to other files.
        self._start, self._step, self._normalise = (
            onnxruntime.InferenceSession(
                (folder / name).read_bytes(), options, providers=["CPUExecutionProvider"]
            )
            for name in ("start.onnx", "step.onnx", "normalise.onnx")
        )
        started = [output.name for output in self._start.get_outputs()]
        self._memories = sum(name.startswith("memory") for name in started)
        self._states = len(started) - self._memories
        self._step_names = ["tokens", "grid", "seats", *started]
        # A graph has no input for what it does not use, as when a model has no attention.
        self._start_inputs, self._step_inputs = (
            {item.name for item in session.get_inputs()} for session in (self._start, self._step)
        )

    def start(self, source: np.ndarray, padding: np.ndarray) -> tuple[Arrays, Arrays]:
        # A product with a single row takes another kernel, which rounds differently.
        rows = np.arange(max(2, len(source))) % len(source)
        feed = {"source": source[rows], "padding": padding[rows]}
        found = self._start.run(None, {name: feed[name] for name in self._start_inputs})
        arrays = [array[: len(source)] for array in found]
        return tuple(arrays[: self._memories]), tuple(arrays[self._memories :])

    def step(
        self, tokens: np.ndarray, memory: Arrays, state: Arrays, grid: np.ndarray, seats: np.ndarray
    ) -> tuple[np.ndarray, Arrays, np.ndarray | None]:
        feed = dict(zip(self._step_names, (tokens, grid, seats, *memory, *state), strict=True))
        logits, *rest = self._step.run(None, {name: feed[name] for name in self._step_inputs})
        return logits, tuple(rest[: self._states]), rest[-1] if rest[self._states :] else None

    def normalise(self, logits: np.ndarray) -> np.ndarray:
        return self._normalise.run(None, {"logits": logits})[0]

    def top(
        self, log_probs: np.ndarray, count: int, margin: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """argmax is so well vectorised that several rounds of it beat any partial sort."""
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

    def numpy(self, array: np.ndarray) -> np.ndarray:
        return array
