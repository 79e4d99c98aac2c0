"""DVC experiments as a new project's very first use: everything lands in the project's store."""

import os
import signal
import sys
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from attnmt.corpus.synthetic import generate


def assert_kept(project, seeds):
    runs = project.runs()
    assert sorted(run.data.params["train.seed"] for run in runs) == seeds
    for run in runs:
        assert run.info.status == "FINISHED"
        assert Path(unquote(urlsplit(run.info.artifact_uri).path)).is_relative_to(project.folder)
        assert project.store().list_artifacts(run.info.run_id)
    assert {version.run_id for version in project.versions()} == {run.info.run_id for run in runs}
    assert project.aliases() == {}
    assert project.attnmt("translate", "--model", "1", "Yo como.").strip()


def test_in_a_temporary_folder_with_a_corpus_that_git_does_not_track(new_project):
    project = new_project("new", "corpus.source=pairs.tsv")
    rows = ["\t".join(pair) + "\n" for pair in generate(1000, seed=3)]
    (project.folder / "pairs.tsv").write_text("".join(rows))
    project.dvc("exp", "run", "--temp", "-S", "train.seed=7")
    assert not (project.folder / "models").exists()
    assert_kept(project, ["7"])


@pytest.mark.slow
def test_in_the_workspace(new_project):
    project = new_project()
    project.dvc("exp", "run", "-S", "train.seed=7")
    assert_kept(project, ["7"])
    assert project.repro() == []
    assert list(project.aliases()) == ["challenger"]


@pytest.mark.slow
def test_queued_with_two_jobs(new_project):
    project = new_project()
    project.dvc("exp", "run", "--queue", "-S", "train.seed=7,8")
    try:
        project.dvc("exp", "run", "--run-all", "--jobs", "2")
    finally:
        project.dvc("queue", "stop", "--kill")
    assert_kept(project, ["7", "8"])
    assert project.dvc("queue", "status").count("Success") == 2


@pytest.mark.slow
def test_an_interrupted_temporary_experiment_resumes(new_project):
    project = new_project("new", "train.steps=600")
    project.env["ATTNMT_CHECKPOINT_SECONDS"] = "0.2"
    command = sys.executable, "-m", "dvc", "exp", "run", "--temp"
    process = project.start(*command, start_new_session=True)
    while not list(project.folder.glob("checkpoints/*/*.pt")):
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() != 0
    assert "Resuming from step" in project.call(*command)
    assert_kept(project, ["1"])
