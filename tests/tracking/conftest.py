"""A project as the evaluate stage leaves it, a real MLflow store in it, and a real server."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from attnmt.common.files import write_json
from attnmt.common.fingerprints import digest
from attnmt.evaluation.system import SYSTEM, describe_system
from attnmt.model.bundle import Bundle
from attnmt.params import load_params
from attnmt.stages.register import register_model
from attnmt.tracking import publish, runs
from attnmt.tracking.store import open_store

SCORES = {
    "bleu": 51.25,
    "bleu_ci": 1.5,
    "bleu_one_reference": 48.0,
    "chrf": 70.5,
    "chrf_ci": 1.0,
    "robustness_loss": 0.5,
    "sentences": 300,
    "held_out": 1,
}


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """Opening a store sets MLflow's variables, and loading a pyfunc extends the import path."""
    before = dict(os.environ)
    os.environ["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Making MLflow's tables takes seconds, so most tests copy them."""
    root = tmp_path_factory.mktemp("empty")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        with open_store(create=True):
            return root / "mlflow.db"


@pytest.fixture
def root(tmp_path, monkeypatch, empty_database):
    """An empty project, and the working folder. Its name needs quoting in a URI."""
    root = tmp_path / "my project #1 é"
    root.mkdir()
    (root / "dvc.yaml").write_text("stages: {}\n")
    (root / "params.yaml").write_text("{}")
    shutil.copy(empty_database, root)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def project(root, tiny_model):
    shutil.copytree(tiny_model, root / "models/model")
    (root / "reports/evaluation").mkdir(parents=True)
    (root / "reports/evaluation/report.md").write_text("# Evaluation\n")
    signatures = {key: f"{key}|version:2" for key in ("bleu", "chrf", "bleu_one_reference")}
    for name, content in {
        "scores": SCORES,
        "signatures": signatures,
        "train": {"steps": 9, "seconds": 4.5, "parameters": 1000},
        "evaluation/health": {"faults": [], "toy": False},
    }.items():
        (root / f"reports/{name}.json").write_text(json.dumps(content))
    return root


@pytest.fixture
def bundle(project):
    return Bundle.open(project / "models/model")


@pytest.fixture
def train(bundle):
    """Do to the store what the train stage does."""

    def train():
        with runs.live_run(bundle.training_key, bundle.params, bundle.directions) as run:
            for row in bundle.history():
                run.log(row)
            run.finish(bundle)

    return train


@pytest.fixture
def report(project):
    """Change some keys of a report, such as `scores` or `evaluation/health`."""

    def report(name, **changes):
        path = project / f"reports/{name}.json"
        write_json(path, json.loads(path.read_text()) | changes)

    return report


@pytest.fixture
def retrain(project, register, report, tiny_model):
    """Train and register as if under other settings, with the same weights under another key."""

    def retrain(settings, bleu=50.0, derived=None):
        config = json.loads((tiny_model / "config.json").read_text())
        sections = {"train": {"learning_rate": None}}
        for name, value in settings.items():
            section, key = name.split(".")
            sections.setdefault(section, {})[key] = value
            if section in config["params"]:
                config["params"][section][key] = value
        config["params"]["train"] |= derived or {}
        config["training_key"] = digest({k: v for k, v in settings.items() if "decode" not in k})
        write_json(project / "models/model/config.json", config)
        write_json(project / "params.yaml", sections)
        bundle = Bundle.open(project / "models/model")
        with runs.live_run(bundle.training_key, bundle.params, bundle.directions) as run:
            run.finish(bundle)
        report("scores", bleu=bleu, chrf=round(bleu + 17.3, 2))
        return register(**sections)

    return retrain


@pytest.fixture
def register(project, capsys):
    """Run the register stage with these sections of params.yaml, and return what it printed."""

    def register(**sections):
        Path("params.yaml").write_text(json.dumps(sections))
        params = load_params()
        write_json(SYSTEM, describe_system(Bundle.open("models/model"), params.decode))
        register_model(params.corpus, params.clean, params.decode, params.registry)
        return capsys.readouterr().out

    return register


@pytest.fixture
def store(root):
    with open_store() as store:
        return store


@pytest.fixture
def stub_pyfunc(monkeypatch):
    """Package only a version's model folder: MLflow takes a second to try out the real thing."""

    def save(bundle, decode, folder):
        shutil.copytree(bundle.folder, folder / "artifacts/model")

    monkeypatch.setattr(publish, "save_pyfunc", save)


@pytest.fixture
def all_runs():
    def all_runs():
        with open_store() as store:
            return store.client.search_runs([store.experiment_id()])

    return all_runs


class Server:
    """A process of our own on a loopback port, which can be stopped and started again."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", *arguments, "--port", str(self.port)]
        folders = [str(Path(sys.executable).parent), os.environ["PATH"]]
        environment = os.environ | {
            "PATH": os.pathsep.join(folders),
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        self.process = subprocess.Popen(command, env=environment, start_new_session=True, **options)
        for _ in range(1200):
            assert self.process.poll() is None
            try:
                if requests.get(f"{self.url}/health", timeout=30).ok:
                    return
            except requests.ConnectionError, requests.Timeout:
                time.sleep(0.1)
        pytest.fail("the server did not start")

    def stop(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


@pytest.fixture
def server():
    server = Server()
    yield server
    server.stop()
