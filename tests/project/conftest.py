"""Real projects, driven as a user drives them: no git identity, no active environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from attnmt.common.fingerprints import PACKAGE
from attnmt.project.dvc import dvc_environment
from attnmt.project.edit import edit_params

SMALL = [
    "corpus.synthetic_pairs=1500",
    "model.width=32",
    "train.steps=20",
    "train.batch_tokens=400",
    "train.validations=2",
    "evaluate.resamples=100",
    "evaluate.heat_maps=1",
    "evaluate.examples=2",
]
CACHE = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))


class Project:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.env = {}

    @classmethod
    def create(cls, folder, *settings):
        folder.mkdir()
        project = cls(folder)
        project.attnmt("init", ".")
        edit_params(folder / "params.yaml", "demo", [*SMALL, *settings])
        return project

    def add_package(self):
        """Give the project its own copy of attnmt to edit and run, as a clone has."""
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PACKAGE, self.folder / "src/attnmt", ignore=ignore)
        self.env["PYTHONPATH"] = str(self.folder / "src")

    def edit(self, name, text="# edited\n"):
        with (self.folder / name).open("a") as file:
            file.write(text)

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))

    def start(self, *command, **options):
        # DVC's git libraries find the user's identity through HOME alone.
        home = str(self.folder.parent)
        env = dvc_environment() | self.env
        env |= {"HOME": home, "XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": CACHE}
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, **options)

    def call(self, *command, succeeds=True):
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def attnmt(self, *arguments, succeeds=True):
        return self.call(sys.executable, "-m", "attnmt", *arguments, succeeds=succeeds)

    def dvc(self, *arguments, succeeds=True):
        return self.call(sys.executable, "-m", "dvc", *arguments, succeeds=succeeds)

    def repro(self, *arguments):
        """The stages that ran, leaving out the two that always do."""
        lines = self.dvc("repro", *arguments).splitlines()
        stages = [line.split("'")[1] for line in lines if line.startswith("Running stage")]
        return [stage for stage in stages if stage not in ("download", "register")]

    def set(self, *settings):
        edit_params(self.folder / "params.yaml", None, settings)

    def commit(self):
        self.call("git", "add", "--all")
        self.call("git", "commit", "--message=Run")

    def json(self, name):
        return json.loads((self.folder / name).read_text())

    def weights(self):
        files = sorted((self.folder / "models/trained").glob("*.safetensors"))
        assert files
        return [file.read_bytes() for file in files]

    def store(self):
        from mlflow import MlflowClient

        assert (self.folder / "mlflow.db").exists()
        uri = f"sqlite:///{self.folder / 'mlflow.db'}"
        return MlflowClient(uri, registry_uri=uri)

    def runs(self):
        store = self.store()
        return store.search_runs([store.get_experiment_by_name("attnmt").experiment_id])

    def versions(self):
        return self.store().search_model_versions("name = 'attnmt-demo'")

    def aliases(self):
        return self.store().get_registered_model("attnmt-demo").aliases


@pytest.fixture
def new_project(tmp_path):
    """Makes a project that has never run, with the small demo settings and any others."""
    return lambda name="new", *settings: Project.create(tmp_path / name, *settings)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A project after its first run, committed. Tests that change it take `project` instead."""
    first = Project.create(tmp_path_factory.mktemp("trained") / "my project")
    first.output = first.attnmt("run")
    first.commit()
    return first


@pytest.fixture
def project(trained, tmp_path):
    return trained.copy(tmp_path / "copy")


@pytest.fixture
def clone(tmp_path):
    def clone_of(origin):
        origin.call("git", "clone", ".", str(tmp_path / "clone"))
        return Project(tmp_path / "clone")

    return clone_of
