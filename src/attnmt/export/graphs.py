"""Exports any `EncoderDecoder` as the int8 ONNX graphs of a model folder.

It traces `encode` and `step`, turns what depends on a token alone into tables, and quantises the
products with weights. B: sentences, S and T: source and target tokens.
"""

from collections.abc import Iterable
from pathlib import Path

import torch
from onnx import ModelProto, TensorProto, helper
from torch import Tensor, nn

from attnmt.export.calibration import Inputs, forced_steps
from attnmt.export.quantise import quantise
from attnmt.export.tabulate import tabulate
from attnmt.export.tracing import Function, model_of, trace
from attnmt.model import onnx_format
from attnmt.model.protocol import BeamLayout, DecoderState, EncoderDecoder
from attnmt.text.symbols import END, PAD


@torch.no_grad()
def export(network: EncoderDecoder, folder: Path, source: Tensor, previous: Tensor) -> None:
    """Write the graphs of `network`, which must be on the CPU and in evaluation mode.

    `source` [B, S] and `previous` [B, T] are a sample of real pairs, to calibrate int8 ranges on.
    """
    assert isinstance(network, nn.Module)
    encode, step = trace(network, _functions(network))
    padding = torch.full((len(source), 2), PAD)
    _write(encode, [onnx_format.encode_inputs(source, padding)], folder / onnx_format.ENCODE)
    _write(step, forced_steps(network, source, padding, previous), folder / onnx_format.STEP)
    (folder / onnx_format.NORMALISE).write_bytes(_log_softmax().SerializeToString())


def _write(model: ModelProto, calibration: Iterable[Inputs], path: Path) -> None:
    tables = tabulate(model.graph)
    quantise(model, calibration, tables)
    path.write_bytes(model.SerializeToString())


def _functions(network: EncoderDecoder) -> list[Function]:
    """`encode` and `step` over flat lists of tensors, with example inputs.

    An axis is dynamic if it differs between two examples, so a network need not declare its shapes.
    """
    encode_inputs, step_inputs, memories, attends = _example(network, 3)
    larger_encode, larger_step, *_ = _example(network, 4)

    def encode(source: Tensor, padding: Tensor) -> tuple[Tensor, ...]:
        memory, state = network.encode(source, padding)
        return *memory, *state.tensors

    def step(
        tokens: Tensor, by_sentence: Tensor, index: Tensor, *rest: Tensor
    ) -> tuple[Tensor, ...]:
        memory, state = rest[:memories], DecoderState(rest[memories:])
        logits, state, weights = network.step(tokens, memory, state, BeamLayout(by_sentence, index))
        return logits, *state.tensors, *([] if weights is None else [weights])

    states = len(encode(*encode_inputs.values())) - memories
    return [
        Function(
            encode,
            encode_inputs,
            _differing_axes(encode_inputs, larger_encode),
            onnx_format.encode_outputs(memories, states),
        ),
        Function(
            step,
            step_inputs,
            _differing_axes(step_inputs, larger_step),
            onnx_format.step_outputs(states, attends),
        ),
    ]


def _example(network: EncoderDecoder, size: int) -> tuple[Inputs, Inputs, int, bool]:
    """Inputs to `encode` and `step`, the number of memory tensors, and whether `step` attends.

    Every axis that can vary grows with `size`, the number of steps already taken included. From a
    `size` of 2, no such axis is 0 or 1 long, which tracing would take for a constant.
    """
    source, padding = torch.full((size, size + 1), END), torch.full((size, size + 2), PAD)
    memory, state = network.encode(source, padding)
    hypotheses = torch.arange(2 * size * size)
    layout = BeamLayout(hypotheses.view(size, -1).clone(), hypotheses)
    tokens, state = torch.full_like(hypotheses, END), state.reorder(hypotheses // (2 * size))
    for _ in range(size):
        _, state, weights = network.step(tokens, memory, state, layout)
    step = onnx_format.step_inputs(tokens, memory, state, layout)
    step = {name: x.clone(memory_format=torch.contiguous_format) for name, x in step.items()}
    return onnx_format.encode_inputs(source, padding), step, len(memory), weights is not None


def _differing_axes(one: Inputs, other: Inputs) -> list[list[int]]:
    return [
        [axis for axis, size in enumerate(x.shape) if size != other[name].shape[axis]]
        for name, x in one.items()
    ]


def _log_softmax() -> ModelProto:
    """The graph from logits to log-probabilities: one node, so there is nothing to trace."""
    names = onnx_format.LOGITS, onnx_format.LOG_PROBS
    logits, log_probs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", "tokens"]) for name in names
    )
    node = helper.make_node("LogSoftmax", [logits.name], [log_probs.name], axis=1)
    return model_of(helper.make_graph([node], "graph", [logits], [log_probs]))
