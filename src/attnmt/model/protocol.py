"""All that search, scoring, alignment and export know of a network. It imports no torch.

A network encodes a batch of sentences once, then decodes one token at a time. What it carries
comes in two kinds: memory has a row per sentence and never changes, and state has a row per
hypothesis and changes at every step.

B: sentences, N: hypotheses, K: the beam's width, S: source tokens, V: target vocabulary.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

# A torch tensor inside a network. Outside, it is whatever array the engine runs on.
Array = Any

# What the decoder needs of the source, such as attention's keys and values: each [B, ...].
Memory = tuple[Array, ...]


@dataclass(frozen=True)
class DecoderState:
    """What each hypothesis carries from one step to the next: tensors [N, ...].

    Their number and ranks are fixed, but any axis after the first may grow, as a key-value cache
    does, and may start empty. The length of such a cache is also the decoder's position.
    """

    tensors: tuple[Array, ...]

    def reorder(self, beam_index: Array) -> DecoderState:
        """The state whose row n is row `beam_index[n]` of this one. Rows may repeat or drop out."""
        return DecoderState(tuple(tensor[beam_index] for tensor in self.tensors))


class BeamLayout(NamedTuple):
    """Groups hypotheses by sentence, so that they share its memory and need no copy of it.

    `by_sentence` [B, K] lists each sentence's hypotheses, with any hypothesis as filler:
    `x[by_sentence]` turns [N, D] into [B, K, D]. `flat_index` [N] is the way back: each
    hypothesis's row in [B * K, D].
    """

    by_sentence: Array
    flat_index: Array


class DecoderOutput(NamedTuple):
    """One step's logits [N, V], the next state, and cross-attention's weights [B, heads, K, S].

    `attention` is None if the network has no weights to show.
    """

    logits: Array
    state: DecoderState
    attention: Array | None


class EncoderDecoder(Protocol):
    """A `torch.nn.Module` that can be searched and exported.

    Export traces `encode` and `step`, so neither may branch on a tensor's values or on a size that
    varies. A sentence's results must not depend on its neighbours or its padding.
    """

    def encode(self, source: Array, padding: Array) -> tuple[Memory, DecoderState]:
        """Sources [B, S] to their memory, and the first state of one hypothesis per sentence.

        `padding` [B, P] is all PAD, and P may be 0. The memory covers S + P positions, but the
        encoder need not read the last P.
        """

    def step(
        self, tokens: Array, memory: Memory, state: DecoderState, layout: BeamLayout
    ) -> DecoderOutput:
        """Feed each hypothesis its last token [N]."""

    def parameters(self) -> Iterator[Array]:
        """The weights, as any module lists them. They tell an engine which device to use."""
