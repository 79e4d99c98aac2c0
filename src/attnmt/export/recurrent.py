"""Makes torch's recurrent layers export as single ONNX operators.

Left alone, torch.export traces a layer of any length as a loop, which takes many seconds, and it
has no ONNX form for a plain RNN. B: sentences, T: tokens, D: the layer's width.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

# Each of torch's modes as an ONNX operator: its name, its attributes, and torch's gates in its
# order. An LSTM's are input, output, forget, cell; a GRU's are update, reset, candidate.
_OPERATORS: dict[str, tuple[str, dict[str, int], list[int]]] = {
    "LSTM": ("LSTM", {}, [0, 3, 1, 2]),
    "GRU": ("GRU", {"linear_before_reset": 1}, [1, 0, 2]),
    "RNN_TANH": ("RNN", {}, [0]),
}


@contextmanager
def recurrent_operators(module: nn.Module) -> Iterator[None]:
    """Within this, calling one of `module`'s recurrent layers only records an ONNX operator."""
    operators = {rnn: _Operator(rnn) for rnn in module.modules() if isinstance(rnn, nn.RNNBase)}
    for rnn, operator in operators.items():
        rnn.forward = operator
    try:
        yield
    finally:
        for rnn in operators:
            del rnn.forward


class _Operator:
    """Stands in for a layer's `forward`, in the one form that the int8 rewrite supports."""

    def __init__(self, rnn: nn.RNNBase) -> None:
        if rnn.num_layers > 1 or rnn.bidirectional or not rnn.batch_first:
            raise NotImplementedError(f"export needs one batch-first layer in one direction: {rnn}")
        self.name, attributes, order = _OPERATORS[rnn.mode]
        self.size = rnn.hidden_size
        self.attributes = {"hidden_size": self.size, **attributes}
        from_input, from_state, *biases = (
            weight.detach().unflatten(0, (len(order), -1))[order].flatten(0, 1)[None]
            for weight in rnn.parameters()
        )
        self.weights = from_input, from_state, torch.cat(biases, dim=1)

    def __call__(self, x: Tensor, state: None = None) -> tuple[Tensor, None]:
        """x [B, T, in] to h [B, T, D], from a zero state. It gives no final state."""
        if state is not None:
            raise NotImplementedError("an exported recurrent layer starts from a zero state")
        hidden = torch.onnx.ops.symbolic(
            self.name,
            (x.transpose(0, 1), *self.weights),
            dict(self.attributes),
            dtype=x.dtype,
            shape=(x.shape[1], 1, x.shape[0], self.size),
        )
        return hidden.squeeze(1).transpose(0, 1), None
