"""Machines that the tests do not run on: a container, a SLURM job, an older CPU and a Mac."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import torch
import torchgen
import yaml
from torch.utils._python_dispatch import TorchDispatchMode

from attnmt import Translator, UserError
from attnmt.common import processes
from attnmt.decoding.devices import device_lock
from attnmt.decoding.onnx_engine import OnnxEngine
from attnmt.inference import loaded
from attnmt.model.network import Network
from attnmt.model.protocol import BeamLayout
from attnmt.training import checkpoints, hardware, loss
from attnmt.training.config import TrainConfig
from attnmt.training.hardware import choose_hardware
from attnmt.training.optimizers import build_optimizer
from tests.model.variants import VARIANTS, variant

V1 = {"cpu/cpu.cfs_quota_us": "250000", "cpu/cpu.cfs_period_us": "100000"}


def lay_out_cgroups(folder, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "5000 100000"}, 1),
        ("0::/", {"cpu.max": "2000000 100000"}, 8),
        ("0::/pod/a:b", {"pod/cpu.max": "300000 100000", "pod/a:b/cpu.max": "max 100000"}, 3),
        ("0::/pod/a", {"pod/cpu.max": "300000 100000", "pod/a/cpu.max": "100000 50000"}, 2),
        ("4:cpu,cpuacct:/docker/1f\n3:cpuset:/\n0::/", V1, 3),
        ("4:cpu,cpuacct:/", V1 | {"cpu/cpu.cfs_quota_us": "-1"}, 8),
        ("1:cpu:/job", {name.replace("/", "/job/"): text for name, text in V1.items()}, 3),
        ("0::/", {}, 8),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, membership, files, cores):
    lay_out_cgroups(tmp_path, membership, files)
    monkeypatch.setattr(processes, "_CGROUPS", tmp_path)
    monkeypatch.setattr(processes, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    assert processes.usable_cores() == cores


def test_a_system_without_cgroups_has_no_quota(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_MEMBERSHIP", tmp_path / "missing")
    assert processes.cpu_quota() is None


def test_a_stage_starts_no_more_threads_than_the_quota(tmp_path):
    lay_out_cgroups(tmp_path, "0::/", {"cpu.max": "100000 100000"})
    script = (
        "import pathlib, sys; from attnmt.common import processes as p;"
        "p._CGROUPS = pathlib.Path(sys.argv[1]); p._MEMBERSHIP = p._CGROUPS / 'membership';"
        "import attnmt.stages.export, psutil, numpy, torch;"
        "x = numpy.ones((500, 500)); x @ x; y = torch.ones(500, 500); y @ y;"
        "print(psutil.Process().num_threads())"
    )
    environment = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    command = [sys.executable, "-c", script, tmp_path]
    assert subprocess.check_output(command, env=environment, text=True) == "1\n"


def test_processes_share_the_quota_though_torch_was_imported_first(monkeypatch):
    monkeypatch.setattr(processes, "cpu_quota", lambda: 6)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(64)
        processes.limit_threads(2)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("job", "settings", "message"),
    [
        ({"NTASKS": 1}, {"devices": 2}, "train.devices is 2.*--ntasks-per-node=2.*--ntasks=1"),
        ({"NTASKS": 8}, {}, "train.devices is 1.*--ntasks=8.*--cpus-per-task"),
        ({"NTASKS": 2, "STEP_ID": 0}, {"devices": 2}, "needs .* --ntasks-per-node=2"),
        ({"NTASKS": 4, "NTASKS_PER_NODE": 2, "NNODES": 2}, {"devices": 2}, "train.nodes is 1"),
        ({"NTASKS": 2, "NTASKS_PER_NODE": 2}, {"devices": 2}, "srun python -m pipeline.train"),
        ({"NTASKS": 1}, {}, None),
        ({"NTASKS": 8, "JOB_NAME": "interactive"}, {"devices": 2}, None),
        (
            {"NTASKS": 4, "NTASKS_PER_NODE": 2, "NNODES": 2, "STEP_ID": 0},
            {"devices": 2, "nodes": 2},
            None,
        ),
    ],
)
def test_a_slurm_job_has_a_task_for_each_device(monkeypatch, job, settings, message):
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    config = TrainConfig(device="cpu", **settings)
    if message:
        with pytest.raises(UserError, match=message):
            choose_hardware(config)
    else:
        assert choose_hardware(config).devices == config.devices


@pytest.mark.slow
def test_a_cpu_with_only_avx2_trains_in_float32():
    script = (
        "from attnmt.training.hardware import *;"
        "print(choose_hardware(TrainConfig(device='cpu')).as_params()['precision'])"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    chosen = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert chosen == "float32\n"


@pytest.mark.parametrize(("has_bfloat16", "precision"), [(True, "bfloat16"), (False, "float16")])
def test_a_gpu_is_taken_in_the_best_precision_that_it_has(monkeypatch, has_bfloat16, precision):
    monkeypatch.setattr(hardware, "gpu_is_present", lambda: True)
    monkeypatch.setattr(hardware, "why_unusable", lambda device: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(
        torch.cuda,
        "is_bf16_supported",
        lambda including_emulation=True: has_bfloat16 or including_emulation,
    )
    assert choose_hardware(TrainConfig())[:2] == ("cuda", precision)


def test_running_out_of_memory_is_explained_and_keeps_the_work(ids, train, monkeypatch, capsys):
    def run_out(row):
        if row["step"] == 4:
            raise torch.OutOfMemoryError

    monkeypatch.setattr(checkpoints, "_SECONDS", 0)
    with pytest.raises(UserError, match="out of memory with train.batch_tokens at 300"):
        train(ids, steps=6, validations=3, report=run_out)
    train(ids, steps=6, validations=3)
    assert "Resuming from step 3" in capsys.readouterr().err


def test_mps_is_taken_only_when_asked_for(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(torch.backends.mps, "is_built", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_hardware(TrainConfig()).device == "cpu"
    chosen = choose_hardware(TrainConfig(device="mps")).as_params()
    assert (chosen["device"], chosen["precision"]) == ("mps", "float32")
    with pytest.raises(UserError, match="MPS trains in one process"):
        choose_hardware(TrainConfig(device="mps", devices=2))


def test_mps_is_refused_where_there_is_none(monkeypatch, tiny_model):
    monkeypatch.setattr(torch.backends.mps, "is_built", lambda: False)
    with pytest.raises(UserError, match="train.device is mps.*Apple silicon"):
        choose_hardware(TrainConfig(device="mps"))
    with pytest.raises(UserError, match="device is mps.*Apple silicon"):
        Translator(tiny_model, device="mps")


@pytest.mark.parametrize("count", [1, 3000])
def test_threads_take_turns_on_mps(monkeypatch, tiny_model, count):
    monkeypatch.setattr(loaded, "choose_engine", lambda bundle, *_: OnnxEngine(bundle.folder))
    monkeypatch.setattr(processes.Pool, "start", lambda *_, **__: None)
    translator = Translator(tiny_model, device="mps")
    step, held = OnnxEngine.step, []
    lock = device_lock("mps")
    monkeypatch.setattr(OnnxEngine, "step", lambda *x: held.append(lock._is_owned()) or step(*x))
    translator.translate(["Veo el gato."] * count)
    assert held and all(held)


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operators, self.types = set(), set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        self.operators.add(operator.name())
        self.types.add(getattr(result, "dtype", None))
        return result


@cache
def kernel_table():
    table = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    entries = yaml.load(table.read_bytes(), yaml.CSafeLoader)
    return {entry["func"].partition("(")[0]: entry for entry in entries}


def without_an_mps_kernel(operators):
    """Those that torch's own table of kernels has only for other devices."""
    named, lacking = kernel_table(), set()
    for name in (name.removeprefix("aten::") for name in operators if name.startswith("aten::")):
        delegate = named.get(named[name].get("structured_delegate"), {})
        backends = str([*named[name].get("dispatch", ()), *delegate.get("dispatch", ())])
        if backends != "[]" and "MPS" not in backends and "Composite" not in backends:
            lacking.add(name)
    # MPS has its own kernel behind scaled_dot_product_attention.
    return {name for name in lacking if not name.startswith("_scaled_dot_product")}


def test_every_network_uses_only_what_mps_has(monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    tokens, rows, recorder = torch.ones(3, 2, dtype=torch.long), torch.arange(3), Recorder()
    for name in VARIANTS:
        network = Network(variant(name), 30, 20, dropout=0.1)
        with recorder:
            outputs, weight = network(tokens, tokens).flatten(0, 1), network.target_embedding.weight
            loss._Fused.apply(outputs, weight, tokens.flatten(), 0.1, torch.ones(20)).backward()
            for kind in ("muon", "adam", "sgd"):
                config = TrainConfig(steps=9, learning_rate=1, weight_decay=0, optimizer=kind)
                build_optimizer(network, config, False).step()
            memory, state = network.eval().encode(tokens, tokens)
            network.step(rows, memory, state, BeamLayout(rows[:, None], rows))
    planted = recorder.operators | {"aten::mkldnn_rnn_layer"}
    assert without_an_mps_kernel(planted) == {"mkldnn_rnn_layer"}
    assert torch.float32 in recorder.types and torch.float64 not in recorder.types


@pytest.mark.parametrize("decoding", [{"beam": 1}, {"beam": 3}, {"temperature": 0.8}])
def test_search_uses_only_what_mps_has(monkeypatch, tiny_model, decoding):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    translator = Translator(tiny_model, exact=True, glossary={"gato": "tomcat"}, **decoding)
    with Recorder() as recorder:
        translator.details(["Veo el gato.", "Xiomara compra 3847 libros."], attention=True)
        translator.score(["Veo el gato."], ["I see the cat."])
    assert without_an_mps_kernel(recorder.operators) == set()
    assert torch.float32 in recorder.types and torch.float64 not in recorder.types


def test_a_slurm_job_with_too_few_nodes_is_refused_even_if_it_names_no_tasks(monkeypatch):
    monkeypatch.setenv("SLURM_NNODES", "1")
    with pytest.raises(UserError, match="train.nodes is 2, but this SLURM job has --nodes=1"):
        choose_hardware(TrainConfig(device="cpu", nodes=2))
