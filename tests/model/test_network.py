import pytest
import torch

from attnmt.decoding.batch import pad
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.errors import UserError
from attnmt.model.config import ModelConfig
from attnmt.text.symbols import PAD, START
from tests.model.samples import log_probs, random_network, sentences
from tests.model.variants import VARIANTS

every_variant = pytest.mark.parametrize("name", VARIANTS)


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
