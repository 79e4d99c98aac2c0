"""Measures the range of a graph's activations on a sample of real pairs, for int8.

B: sentences, S and T: source and target tokens.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import onnxruntime
import torch
from onnx import ModelProto
from onnx.helper import make_empty_tensor_value_info
from torch import Tensor

from attnmt.model import onnx_format
from attnmt.model.protocol import BeamLayout, EncoderDecoder
from attnmt.text.symbols import PAD

# One run's inputs to a graph, by name.
Inputs = dict[str, Tensor]


def forced_steps(
    network: EncoderDecoder, source: Tensor, padding: Tensor, previous: Tensor
) -> Iterator[Inputs]:
    """The inputs to `step` at each position of `previous` [B, T], for the sentences that reach it.

    Each position is a run of its own, since the state may change shape from one to the next.
    """
    memory, state = network.encode(source, padding)
    rows = torch.arange(len(source))
    for tokens in previous.T:
        live = rows[tokens != PAD]
        if not len(live):
            break
        # A beam of two, so that attention takes the kernel, and the rounding, of a beam search.
        index = torch.arange(len(live))
        layout = BeamLayout(index[:, None].repeat(1, 2), 2 * index)
        live_memory = tuple(tensor[live] for tensor in memory)
        yield onnx_format.step_inputs(tokens[live], live_memory, state.reorder(live), layout)
        state = network.step(tokens, memory, state, BeamLayout(rows[:, None], rows)).state


def activation_ranges(
    model: ModelProto, names: list[str], feeds: Iterable[Inputs]
) -> dict[str, tuple[float, float]]:
    """The range of each named tensor over all `feeds`, zero included."""
    if not names:
        return {}
    probe = ModelProto()
    probe.CopyFrom(model)
    probe.graph.ClearField("output")
    probe.graph.output.extend(map(make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        probe.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    ranges = dict.fromkeys(names, (0.0, 0.0))
    with _one_thread():
        for feed in feeds:
            arrays = {item.name: feed[item.name].numpy() for item in session.get_inputs()}
            for name, x in zip(names, session.run(names, arrays), strict=True):
                low, high = ranges[name]
                ranges[name] = float(x.min(initial=low)), float(x.max(initial=high))
    return ranges


@contextmanager
def _one_thread() -> Iterator[None]:
    """Run torch on one thread, so that the feeds' last bits do not depend on the core count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
