"""Interrupting the real pipeline."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
STAGES = [
    "download",
    "clean",
    "reverse",
    "synthesize",
    "tokenize",
    "train",
    "export",
    "evaluate",
    "register",
]


def start(project):
    """`dvc repro` in a process group of its own, as a shell would start it."""
    return project.start(
        *(sys.executable, "-m", "dvc", "repro"),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def test_a_stage_does_not_outlive_a_killed_dvc(new_project):
    project = new_project()
    script = (
        "import pathlib, time\nfrom attnmt.stages.runner import run_stage\n"
        "run_stage(lambda: pathlib.Path('begun').touch(), lambda: time.sleep(600))\n"
    )
    (project.folder / "pipeline/download.py").write_text(script)
    project.env = {"SHELL": "/bin/sh"}
    dvc = start(project)
    while not (project.folder / "begun").exists():
        assert dvc.poll() is None, dvc.stdout.read()
        time.sleep(0.05)
    dvc.kill()
    try:
        dvc.communicate(timeout=60)  # The pipe stays open for as long as the stage lives.
    except subprocess.TimeoutExpired:
        os.killpg(dvc.pid, signal.SIGKILL)
        pytest.fail("the stage ran on")


@pytest.mark.parametrize("left", ["", "schema: '2.0'\\nstages:\\n  download:\\n"])
def test_a_lock_that_dvc_was_killed_in_writing_is_put_back(project, left):
    lock = project.folder / "dvc.lock"
    whole = lock.read_bytes()
    (project.folder / "pipeline/clean.py").write_text(
        f'import os\nwith open("dvc.lock", "w") as lock:\n    lock.write("{left}")\n'
        "os.killpg(0, 9)\n"
    )
    dvc = start(project)
    dvc.communicate()
    assert dvc.returncode == -signal.SIGKILL
    deadline = time.monotonic() + 60
    while lock.read_bytes() != whole:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for(dvc, stages):
    """The process of the first of these stages to begin."""
    modules = {f"pipeline.{stage}" for stage in stages}
    while dvc.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(dvc.pid).children():
                if modules & set(child.cmdline()):
                    return child
        time.sleep(0.02)
    pytest.fail(dvc.stdout.read())


def interrupt(project, stage, delay, number, whole_group):
    """Signal a run, `delay` seconds into `stage` or, if that is done, the next one to begin."""
    dvc = start(project)
    process = wait_for(dvc, STAGES[STAGES.index(stage) :])
    time.sleep(delay)
    in_the_stage = process.is_running()
    if dvc.poll() is None:
        (os.killpg if whole_group else os.kill)(dvc.pid, number)
    output = dvc.communicate()[0]
    assert dvc.returncode != 0 or not in_the_stage, output
    return dvc.returncode != 0, output


def stage_seconds(project):
    """Run the stages one by one, to learn how long each takes on this machine."""
    seconds = {}
    for stage in STAGES:
        began = time.monotonic()
        project.call("python", "-m", f"pipeline.{stage}")
        seconds[stage] = time.monotonic() - began
    return seconds


@pytest.mark.slow
def test_twenty_kills_end_in_the_same_weights_and_one_run(new_project):
    settings = ["train.steps=1500", "train.validations=5", "train.dropout=0.1"]
    unbroken, broken = new_project("unbroken", *settings), new_project("broken", *settings)
    seconds = stage_seconds(unbroken)
    broken.env = {"ATTNMT_CHECKPOINT_SECONDS": "0.5"}
    chance, log = random.Random(1), ""
    counts = dict(zip(STAGES, [1, 2, 2, 9, 1, 2, 3], strict=True))
    for kill, stage in enumerate(Counter(counts).elements()):
        number, stopped = SIGNALS[kill % 3], False
        # Ctrl-C reaches the whole group, while `kill` may name DVC alone.
        whole_group = number == signal.SIGINT or chance.random() < 0.5
        # Training resumes, so its kills must share its length between them.
        delay = chance.uniform(0, 0.4 if stage == "train" else 0.6) * seconds[stage]
        while not stopped:
            stopped, output = interrupt(broken, stage, delay, number, whole_group)
            log += output
            delay /= 2  # The run ended first, with less left to do than was timed.
    broken.repro()

    assert "resuming" in log.lower()
    assert broken.weights() == unbroken.weights()
    assert broken.json("reports/scores.json") == unbroken.json("reports/scores.json")
    [run], [version] = broken.runs(), broken.versions()
    assert (run.info.status, version.run_id) == ("FINISHED", run.info.run_id)
    assert list(broken.aliases()) == ["champion"]
    steps = [
        point.step for point in broken.store().get_metric_history(version.run_id, "train_loss")
    ]
    assert len(steps) == len(set(steps))
    assert not any(path.is_file() for path in (broken.folder / "checkpoints").rglob("*"))


@pytest.mark.slow
def test_a_training_that_dvc_did_not_record_is_not_done_again(project):
    project.set("train.seed=2")
    project.call("python", "-m", "pipeline.train")
    weights = project.weights()
    assert "Resuming from step 20" in project.dvc("repro", "train")
    assert project.weights() == weights
    assert "Resuming" not in project.dvc("repro", "--force", "--single-item", "train")
    project.repro()
    assert not list(project.folder.rglob("*.pt"))
