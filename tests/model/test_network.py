import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from attnmt.decoding.batch import pad
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.errors import UserError
from attnmt.model.config import ModelSettings
from attnmt.model.light_recurrent import LightRecurrent
from attnmt.text.symbols import PAD, START
from tests.model.samples import log_probs, random_network, sentences
from tests.model.variants import VARIANTS, variant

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
        ({"decoder": "self_attention", "attention": "additive"}, "needs dot, general or multi"),
        ({"encoder_blocks": 1, "residual": False}, "need residual"),
    ],
)
def test_nonsense_is_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        ModelSettings.parse(settings, "model")


@given(st.sampled_from([128, 192, 256, 384, 512]), st.none() | st.integers(1, 12))
def test_sizes_left_null_fit_those_that_are_set(width, heads):
    config = ModelSettings(heads=heads, feed_forward=0).sized(width)
    assert width <= config.width < width + 2 * config.heads
    assert (config.heads, config.feed_forward) == (heads or config.heads, 0)


def test_the_light_recurrence_has_the_right_gradient():
    torch.manual_seed(0)
    layer = LightRecurrent(variant("hybrid", 4)).double()
    assert torch.autograd.gradcheck(layer, torch.randn(2, 5, 4, dtype=float, requires_grad=True))
