"""An engine runs a network for a search: the network's protocol, plus the work on logits.

All that a search carries stays in the engine's own arrays, on its device. So a search is written in
what NumPy and torch have in common.
B: sentences, S: source tokens, N: hypotheses, V: target vocabulary.
"""

from types import ModuleType
from typing import Any, Protocol

import numpy as np

from attnmt.model.protocol import Array, BeamLayout, DecoderOutput, DecoderState, Memory


class Engine(Protocol):
    batch_tokens: int
    """The source tokens per batch at which this engine is fastest."""

    workers: int
    """How many threads should call it at once."""

    xp: ModuleType
    """The library of its arrays: NumPy or torch."""

    device: Any
    """Where they are, in that library's terms."""

    steps_per_sync: int
    """A search reads from the device once in this many steps, as that makes a GPU wait."""

    def encode(self, source: np.ndarray, padding: np.ndarray) -> tuple[Memory, DecoderState]:
        """Run `EncoderDecoder.encode` on sources [B, S]."""

    def step(
        self, tokens: Array, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> DecoderOutput:
        """Run `EncoderDecoder.step` on each hypothesis's last token [N]."""

    def log_softmax(self, logits: Array) -> Array:
        """Logits [N, V] to float32 log-probabilities. Unscored greedy search does without."""

    def top_k(self, log_probs: Array, count: int, margin: float = np.inf) -> tuple[Array, Array]:
        """Each row's best values and their tokens, both [N, count], best first.

        It may overwrite `log_probs`, and may give values more than `margin` behind their row's
        best as minus infinity.
        """

    def array(self, array: np.ndarray) -> Array:
        """A NumPy array as one of the engine's."""

    def numpy(self, array: Array) -> np.ndarray:
        """One of the engine's arrays, on the CPU."""
