"""A network's weights in a model folder."""

from pathlib import Path

from safetensors.torch import load_file, save

from attnmt.model.bundle import WEIGHTS, Bundle
from attnmt.model.network import Network


def save_weights(network: Network, folder: Path) -> None:
    weights = {name: x.contiguous() for name, x in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(save(weights))


def load_network(bundle: Bundle) -> Network:
    """The float32 network, on the CPU, in evaluation mode."""
    weights = load_file(bundle.folder / WEIGHTS)
    sizes = (len(weights[f"{side}_embedding.weight"]) for side in ("source", "target"))
    network = Network(bundle.model, *sizes)
    network.load_state_dict(weights)
    return network.eval()
