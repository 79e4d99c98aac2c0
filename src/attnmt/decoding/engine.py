"""What a search needs of a network. B: sentences, N: hypotheses, V: target vocabulary."""

from typing import Any, Protocol

import numpy as np

# An engine's own array, wherever it lives. A search only ever indexes it with NumPy arrays.
Array = Any
Arrays = tuple[Array, ...]


class Engine(Protocol):
    batch_tokens: int
    """The source tokens per batch at which this engine is fastest."""

    workers: int
    """How many threads should call it at once."""

    def start(self, source: np.ndarray, padding: np.ndarray) -> tuple[Arrays, Arrays]:
        """`Network.start`: memory per sentence and state per hypothesis, rows on axis 0."""

    def step(
        self, tokens: np.ndarray, memory: Arrays, state: Arrays, grid: np.ndarray, seats: np.ndarray
    ) -> tuple[Array, Arrays, Array | None]:
        """`Network.step`: logits [N, V], the next state and attention [B, heads, seats, S]."""

    def normalise(self, logits: Array) -> Array:
        """`Network.normalise`. It is apart from `step`, since the likeliest token needs none."""

    def top(
        self, log_probs: Array, count: int, margin: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best `count` values and tokens of each row, best first. May spoil `log_probs`.

        Values more than `margin` behind their row's best may be given as minus infinity.
        """

    def numpy(self, array: Array) -> np.ndarray: ...
