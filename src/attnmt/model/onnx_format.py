"""The names in a model folder's ONNX graphs. Saved models depend on every one.

| File           | Inputs                                   | Outputs                          |
|----------------|------------------------------------------|----------------------------------|
| start.onnx     | source, padding                          | memory0.., state0..              |
| step.onnx      | tokens, grid, seats, memory0.., state0.. | logits, next_state0.., attention |
| normalise.onnx | logits                                   | log_probs                        |

The first two are `EncoderDecoder.encode` and `step`; `grid` and `seats` are the two fields of
`BeamLayout`. A graph has no input for what it does not use, and `attention` is optional.
"""

from collections.abc import Sequence
from functools import cache

from attnmt.model.protocol import Array, BeamLayout, DecoderState, Memory

ENCODE, STEP, NORMALISE = "start.onnx", "step.onnx", "normalise.onnx"
TOKENS, LOGITS, LOG_PROBS = "tokens", "logits", "log_probs"


def encode_inputs(source: Array, padding: Array) -> dict[str, Array]:
    return {"source": source, "padding": padding}


def encode_outputs(memories: int, states: int) -> list[str]:
    return [f"memory{n}" for n in range(memories)] + [f"state{n}" for n in range(states)]


def count_memories(outputs: Sequence[str]) -> int:
    """How many of the encoder graph's `outputs` are memory. The rest are state."""
    return sum(name.startswith("memory") for name in outputs)


def step_inputs(
    tokens: Array, memory: Memory, state: DecoderState, layout: BeamLayout
) -> dict[str, Array]:
    names = _step_input_names(len(memory), len(state.tensors))
    return dict(zip(names, (tokens, *layout, *memory, *state.tensors), strict=True))


@cache
def _step_input_names(memories: int, states: int) -> tuple[str, ...]:
    return TOKENS, "grid", "seats", *encode_outputs(memories, states)


def step_outputs(states: int, attention: bool) -> list[str]:
    return [LOGITS, *(f"next_state{n}" for n in range(states)), *["attention"] * attention]
