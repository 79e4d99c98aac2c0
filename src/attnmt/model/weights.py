"""Saves a network's weights in a model folder, and loads them back."""

from pathlib import Path

from safetensors.torch import load_file, save

from attnmt.model.bundle import WEIGHTS, Bundle
from attnmt.model.network import Network

# What model format 1 calls a module, where that differs from its name in the code.
_STORED_NAMES = {
    "cross_attentions": "readers",
    "feed_forwards": "digests",
    "pre_norm": "enter",
    "residual": "around",
    "residuals": "around",
    "rnn_residual": "around_rnn",
}


def _stored(name: str) -> str:
    """A parameter's key in the file."""
    return ".".join(_STORED_NAMES.get(part, part) for part in name.split("."))


def save_weights(network: Network, folder: Path) -> None:
    weights = {_stored(name): x.contiguous() for name, x in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(save(weights))


def load_network(bundle: Bundle) -> Network:
    """The float32 network, on the CPU, in evaluation mode."""
    weights = load_file(bundle.folder / WEIGHTS)
    sizes = (len(weights[f"{side}_embedding.weight"]) for side in ("source", "target"))
    network = Network(bundle.model, *sizes)
    names = {_stored(name): name for name in network.state_dict()}
    network.load_state_dict({names.get(key, key): x for key, x in weights.items()})
    return network.eval()
