from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from attnmt.model.bundle import WEIGHTS, Bundle
from attnmt.model.weights import load_network, save_weights
from tests.model.samples import random_network
from tests.model.variants import VARIANTS


def test_loading_and_saving_a_format_1_model_gives_the_same_bytes(tiny_model, tmp_path):
    save_weights(load_network(Bundle.open(tiny_model)), tmp_path)
    assert (tmp_path / WEIGHTS).read_bytes() == (tiny_model / WEIGHTS).read_bytes()


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_loads_as_it_was_saved(name, tmp_path):
    network = random_network(name)
    save_weights(network, tmp_path)
    assert len(load_file(tmp_path / WEIGHTS)) == len(network.state_dict())
    loaded = load_network(SimpleNamespace(folder=tmp_path, model=network.config))
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), rtol=0, atol=0)
