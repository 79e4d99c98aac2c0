"""What a GPU would refuse or be slowed by, checked on fake tensors of another device."""

from contextlib import nullcontext, suppress
from types import SimpleNamespace

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from attnmt.decoding import accelerators
from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.constraints import Task
from attnmt.decoding.searcher import Searcher
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.errors import UserError
from attnmt.model import encoder
from attnmt.model.layers import run_cells
from attnmt.model.network import Network
from attnmt.text.symbols import END
from attnmt.training import hardware
from attnmt.training.batches import Batch
from attnmt.training.config import TrainConfig
from attnmt.training.module import TranslationModule
from attnmt.training.optimizers import build_optimizer
from tests.model.variants import VARIANTS, variant


@pytest.fixture(autouse=True)
def no_autocast(monkeypatch):
    """The meta device has none."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)


def require_contiguous_state(rnn, inputs):
    state = inputs[1] if isinstance(inputs[1], tuple) else inputs[1:]
    assert all(part is None or part.is_contiguous() for part in state), "not contiguous"


class FirstRead(Exception):
    pass


class Unread(TorchEngine):
    """Ends a search where it first reads from the device, after two steps."""

    def __init__(self, network):
        super().__init__(network)
        self.steps_per_sync = 2

    def numpy(self, array):
        self.read = array
        raise FirstRead


def train_and_search(name, teacher_forcing=1.0):
    """Fake tensors have no values, so reading one on the host fails, as does mixing devices."""
    with FakeTensorMode(allow_non_fake_inputs=False):
        with torch.device("meta"):
            network = Network(variant(name), 30, 20, dropout=0.1)
            tokens, rows = torch.zeros(3, 2, dtype=torch.long), torch.arange(3)
        for module in network.modules():
            if isinstance(module, torch.nn.RNNBase):
                module.register_forward_pre_hook(require_contiguous_state)
        config = TrainConfig(
            steps=9, learning_rate=1, weight_decay=0, teacher_forcing=teacher_forcing
        )
        one_process = SimpleNamespace(world_size=1)
        training = SimpleNamespace(network=network, config=config, step=0, trainer=one_process)
        TranslationModule.training_step(training, Batch(tokens, tokens, rows, rows, 3)).backward()
        optimizer = build_optimizer(network, config, False)
        optimizer.param_groups[:] = [x for x in optimizer.param_groups if x["muon"]]
        optimizer.step()
        searcher = Searcher(engine := Unread(network.eval()), DecodeConfig())
        with suppress(FirstRead):
            searcher.constrained([Task([14, END], 2, 9, 2)] * 3, 2)
        return engine.read


@pytest.mark.parametrize(
    ("name", "teacher_forcing"), [*((name, 1.0) for name in VARIANTS), ("default", 0.5)]
)
def test_training_and_search_stay_on_their_device(name, teacher_forcing):
    alive = train_and_search(name, teacher_forcing)
    assert (alive.shape, alive.device.type) == ((3, 2), "meta")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda rnn, x: run_cells(rnn, x + torch.ones(x.shape)), "device"),
        (lambda rnn, x: run_cells(rnn, x * x.sum().item()), "_local_scalar_dense|meta"),
        (lambda rnn, x: rnn(x, x.new_zeros(1, 3, 16).chunk(2, dim=2))[0], "not contiguous"),
    ],
    ids=["a tensor on the CPU", "a synchronisation", "a state that is not contiguous"],
)
def test_a_planted_fault_is_caught(monkeypatch, fault, message):
    monkeypatch.setattr(encoder, "run_cells", fault)
    with pytest.raises(Exception, match=message):
        train_and_search("default")


def test_a_gpu_that_cannot_be_used_is_named_with_the_reason(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(accelerators, "_DRIVERS", [tmp_path])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch, "__version__", "2.16.0+cpu")
    assert hardware.choose_hardware(TrainConfig()).device == "cpu"
    assert "the GPU cannot be used: torch is the build for CPUs only" in capsys.readouterr().err
    with pytest.raises(UserError, match="make TORCH=cuda"):
        hardware.choose_hardware(TrainConfig(device="cuda"))
