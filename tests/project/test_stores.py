"""Moving a project, losing its database, and sharing it through a DVC remote."""

import shutil
import socket
import subprocess
import sys
import time

import pytest


def test_a_moved_project_trains_nothing_and_still_opens_its_models(trained):
    home = trained.folder
    trained.folder = home.rename(home.with_name("moved"))
    try:
        assert trained.repro() == []
        [run], [_] = trained.runs(), trained.versions()
        assert trained.store().list_artifacts(run.info.run_id)
        assert trained.attnmt("translate", "--model", "@champion", "Yo como.").strip()
        assert not home.exists()
    finally:
        trained.folder = trained.folder.rename(home)


def assert_restored(project, original):
    """The run and the version are back, but nothing says that the model deserves to be served."""
    assert project.weights() == original.weights()
    [run], [version] = project.runs(), project.versions()
    assert (run.info.status, version.run_id) == ("FINISHED", run.info.run_id)
    assert run.data.metrics == original.runs()[0].data.metrics
    assert "champion" not in project.aliases()


def test_a_deleted_database_is_restored_without_training(project, trained):
    (project.folder / "mlflow.db").unlink()
    assert project.repro() == []
    assert [run.info.run_id for run in project.runs()] == [trained.runs()[0].info.run_id]
    assert list(project.aliases()) == ["champion"]


def share(project, clone):
    project.commit()
    project.dvc("push")
    second = clone(project)
    second.dvc("pull")
    assert second.repro() == []
    assert second.call("git", "status", "--porcelain") == ""
    return second


def test_a_clone_pulls_from_a_folder_and_has_nothing_to_train(project, trained, clone, tmp_path):
    project.dvc("remote", "add", "--default", "team", str(tmp_path / "remote"))
    assert_restored(share(project, clone), trained)


@pytest.fixture
def s3_server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        assert server.poll() is None, "the S3 server needs the slow-tests extra"
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


@pytest.mark.slow
def test_a_clone_pulls_from_s3_and_has_nothing_to_train(
    project, trained, clone, s3_server, monkeypatch
):
    import boto3

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test-key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    bucket = boto3.resource("s3", endpoint_url=s3_server).create_bucket(Bucket="team")
    project.dvc("remote", "add", "--default", "team", "s3://team/attnmt")
    project.dvc("remote", "modify", "team", "endpointurl", s3_server)
    assert_restored(share(project, clone), trained)
    assert list(bucket.objects.all())


@pytest.mark.slow
def test_an_older_commit_brings_back_its_data_and_model(project, trained, tmp_path):
    project.dvc("remote", "add", "--local", "--default", "team", str(tmp_path / "remote"))
    project.dvc("push")
    project.set("corpus.synthetic_pairs=2000")
    assert project.repro() == [
        "clean",
        "reverse",
        "synthesize",
        "tokenize",
        "train",
        "export",
        "evaluate",
    ]
    assert project.weights() != trained.weights()
    project.commit()
    shutil.rmtree(project.folder / ".dvc/cache")

    project.call("git", "checkout", "HEAD~")
    project.dvc("pull", "--force")
    assert project.weights() == trained.weights()
    train = "data/clean/train.tsv"
    assert (project.folder / train).read_bytes() == (trained.folder / train).read_bytes()
    assert project.repro() == []
    assert len(project.versions()) == 2


@pytest.mark.slow
def test_a_versions_lineage_brings_back_uncommitted_params_and_its_model(project, clone, tmp_path):
    project.set("train.seed=5")
    project.repro()
    weights, params = project.weights(), (project.folder / "params.yaml").read_text()
    project.set("train.seed=6")
    project.repro()

    files = tmp_path / "files"
    download = "artifacts", "download", "-u", "models:/attnmt-demo/2", "-d", str(files)
    project.call(sys.executable, "-m", "mlflow", *download)
    back = clone(project)
    back.call("rm", "-rf", "pipeline", "src/attnmt")
    back.call("tar", "-xzf", str(files / "lineage.tar.gz"))
    back.dvc("cache", "dir", "--local", str(project.folder / ".dvc/cache"))
    back.dvc("checkout")
    assert (back.weights(), (back.folder / "params.yaml").read_text()) == (weights, params)
    back.env["PYTHONPATH"] = str(back.folder / "src")
    assert back.repro() == []
