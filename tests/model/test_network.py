import numpy as np
import pytest
import torch

from attnmt.decoding.batch import batches, pad
from attnmt.decoding.beam import beam_search
from attnmt.decoding.greedy import force
from attnmt.decoding.onnx_engine import OnnxEngine
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.errors import UserError
from attnmt.export.graphs import export
from attnmt.model.config import ModelConfig
from attnmt.model.network import Network
from attnmt.text.symbols import END, PAD, START
from tests.model.variants import VARIANTS, variant

every_variant = pytest.mark.parametrize("name", VARIANTS)


def random_network(name):
    torch.manual_seed(0)
    return Network(variant(name), 30, 20).eval()


def sentences(count, longest, seed):
    rng = np.random.default_rng(seed)
    return [[*rng.integers(4, 20, rng.integers(longest)).tolist(), END] for _ in range(count)]


def log_probs(engine, sources, targets):
    return [one.log_prob for one in force(engine, sources, targets)]


@every_variant
def test_stepping_equals_the_forward_pass(name):
    network, sources, targets = random_network(name), sentences(9, 11, 1), sentences(9, 8, 2)
    labels = torch.from_numpy(pad(targets))
    previous = torch.nn.functional.pad(labels[:, :-1], (1, 0), value=START)
    with torch.no_grad():
        whole = network.logits(network(torch.from_numpy(pad(sources)), previous)).log_softmax(2)
    expected = (whole.gather(2, labels[..., None])[..., 0] * (labels != PAD)).sum(1)
    assert log_probs(TorchEngine(network), sources, targets) == pytest.approx(expected, abs=1e-4)


@every_variant
def test_padding_changes_nothing(name):
    engine = TorchEngine(random_network(name))
    sources, targets = sentences(5, 20, 3), sentences(5, 8, 4)
    alone = [log_probs(engine, [s], [t])[0] for s, t in zip(sources, targets, strict=True)]
    assert log_probs(engine, sources, targets) == pytest.approx(alone, abs=1e-4)


@every_variant
def test_the_exported_graphs_follow_torch_and_ignore_neighbours_to_the_bit(name, tmp_path):
    network, sources, targets = random_network(name), sentences(30, 20, 5), sentences(30, 8, 6)
    previous = pad([[START, *target[:-1]] for target in targets])
    export(network, tmp_path, torch.from_numpy(pad(sources)), torch.from_numpy(previous))
    engine = OnnxEngine(tmp_path)
    expected = log_probs(TorchEngine(network), sources, targets)
    assert log_probs(engine, sources, targets) == pytest.approx(expected, abs=0.15)
    for rows in batches(sources, 1000):
        some = [sources[row] for row in rows]
        alone = [beam_search(engine, [source], np.array([6]), 3)[0] for source in some]
        assert beam_search(engine, some, np.full(len(some), 6), 3) == alone


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"attention": "none"}, "never sees the source"),
        ({"attention": "additive", "input_feeding": True}, "input_feeding needs"),
        ({"width": 30, "heads": 4}, "multiple of heads"),
        ({"width": 33, "heads": 3}, "even width"),
    ],
)
def test_nonsense_is_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        ModelConfig.parse(settings, "model")
