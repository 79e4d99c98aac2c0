"""Two CPU processes through the real train stage, against one process at the same total batch."""

import signal
import socket
import subprocess
import sys
import time

import pytest

from tests.project.conftest import Project

pytestmark = pytest.mark.slow
STAGE = ["-m", "pipeline.train"]
TORCHRUN = [
    sys.executable,
    "-m",
    "torch.distributed.run",
    "--nproc-per-node=2",
    "--master-addr=127.0.0.1",
    *STAGE,
]


@pytest.fixture(scope="module")
def tokenized(tmp_path_factory):
    settings = "train.steps=200", "train.dropout=0", "train.precision=float32"
    project = Project.create(tmp_path_factory.mktemp("devices") / "project", *settings)
    project.dvc("repro", "tokenize")
    return project


@pytest.fixture(scope="module")
def alone(tokenized):
    project = tokenized.copy(tokenized.folder.with_name("alone"))
    project.dvc("repro", "train")
    return project.json("reports/train.json")


@pytest.mark.parametrize("launcher", ["params", "torchrun"])
def test_two_processes_match_one_and_resume_exactly(tokenized, alone, tmp_path, launcher):
    command = TORCHRUN if launcher == "torchrun" else [sys.executable, *STAGE]
    whole, broken = (tokenized.copy(tmp_path / name) for name in ("whole", "broken"))
    if launcher == "params":
        whole.set("train.devices=2")
        broken.set("train.devices=2")
    whole.call(*command)
    figures = whole.json("reports/train.json")
    assert figures["dev_loss"] == pytest.approx(alone["dev_loss"], abs=0.02)
    assert figures["dev_bleu"] == pytest.approx(alone["dev_bleu"], abs=4)

    broken.env["ATTNMT_CHECKPOINT_SECONDS"] = "0.2"
    process = broken.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    while process.poll() is None and not list(broken.folder.glob("checkpoints/*/*.pt")):
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=60)  # The pipe closes when the last rank has gone.
    assert process.returncode != 0
    assert "Resuming from step" in broken.call(*command)
    assert broken.weights() == whole.weights()
    whole.dvc("commit", "--force", "train")
    assert whole.repro() == ["export", "evaluate"]
    assert list(whole.aliases()) == ["champion"]
    for project in (whole, broken):
        assert [(run.info.status, run.data.params["train.devices"]) for run in project.runs()] == [
            ("FINISHED", "2")
        ]


def test_two_nodes_set_in_params_train_one_model(tokenized, alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
    nodes = [tokenized.copy(tmp_path / f"node{rank}") for rank in range(2)]
    for rank, node in enumerate(nodes):
        node.set("train.nodes=2")
        node.env = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "NODE_RANK": str(rank)}
    processes = [node.start(sys.executable, *STAGE) for node in nodes]
    assert [process.wait(300) for process in processes] == [0, 0]
    loss = nodes[0].json("reports/train.json")["dev_loss"]
    assert loss == pytest.approx(alone["dev_loss"], abs=0.02)
    assert len(nodes[0].runs()) == 1
    assert not (nodes[1].folder / "mlflow.db").exists()


def test_two_tasks_as_srun_starts_them_train_one_model(tokenized, alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    project, tasks = tokenized.copy(tmp_path / "project"), []
    project.set("train.devices=2")
    for rank in range(2):
        job = {"NTASKS": 2, "NTASKS_PER_NODE": 2, "NNODES": 1, "NODEID": 0, "STEP_ID": 0}
        job |= {"PROCID": rank, "LOCALID": rank}
        project.env = {f"SLURM_{name}": str(value) for name, value in job.items()}
        project.env |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
        tasks.append(project.start(sys.executable, *STAGE))
    assert [task.wait(300) for task in tasks] == [0, 0]
    loss = project.json("reports/train.json")["dev_loss"]
    assert loss == pytest.approx(alone["dev_loss"], abs=0.02)
    assert [run.data.params["train.devices"] for run in project.runs()] == ["2"]
