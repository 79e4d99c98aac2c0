"""An engine runs a network for a search: the network's protocol, plus the work on logits.

Tokens and indices go in as NumPy arrays. Memory, state and logits stay in the engine's own arrays,
on its device, and a search only ever indexes them.
B: sentences, S: source tokens, N: hypotheses, V: target vocabulary.
"""

from typing import Protocol

import numpy as np

from attnmt.model.protocol import Array, BeamLayout, DecoderOutput, DecoderState, Memory


class Engine(Protocol):
    batch_tokens: int
    """The source tokens per batch at which this engine is fastest."""

    workers: int
    """How many threads should call it at once."""

    def encode(self, source: np.ndarray, padding: np.ndarray) -> tuple[Memory, DecoderState]:
        """Run `EncoderDecoder.encode` on sources [B, S]."""

    def step(
        self, tokens: np.ndarray, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> DecoderOutput:
        """Run `EncoderDecoder.step` on each hypothesis's last token [N]."""

    def log_softmax(self, logits: Array) -> Array:
        """Logits [N, V] to float32 log-probabilities. Unscored greedy search does without."""

    def top_k(
        self, log_probs: Array, count: int, margin: float = np.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's best values and their tokens, both [N, count], best first.

        It may overwrite `log_probs`, and may give values more than `margin` behind their row's
        best as minus infinity.
        """

    def numpy(self, array: Array) -> np.ndarray:
        """One of the engine's arrays, on the CPU."""
