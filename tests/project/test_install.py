"""attnmt away from its checkout: in a new environment that is never activated."""

import json
import os
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import requests

from attnmt.project.create import TEMPLATE

pytestmark = pytest.mark.slow

# The system's tools, such as git, but no Python environment.
BARE = {key: value for key, value in os.environ.items() if key not in ("VIRTUAL_ENV", "PYTHONPATH")}
BARE["PATH"] = os.pathsep.join(
    folder for folder in os.get_exec_path() if not Path(folder, "activate").exists()
)


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, env=BARE, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *requirements):
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "uv", "pip", "install", "--python", folder]
    call(*pip, "--constraint", TEMPLATE / "constraints.txt", *requirements)
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, TEMPLATE)
    [file] = folder.glob("*.whl")
    return file


def test_the_wheel_carries_the_project_files_and_no_leftovers(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert "attnmt/project/template/pipeline/train.py" in names
    assert "attnmt/presets/demo.yaml" in names
    assert not [name for name in names if "__pycache__" in name]


def served(attnmt, project, text):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen([attnmt, "serve", "--port", str(port)], cwd=project, env=BARE)
    try:
        while server.poll() is None:
            try:
                request = {"q": text, "source": "es", "target": "en"}
                reply = requests.post(f"http://127.0.0.1:{port}/translate", json=request)
                return reply.json()["translatedText"]
            except requests.ConnectionError:
                time.sleep(0.2)
        pytest.fail("the server ended")
    finally:
        server.terminate()
        server.wait()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_from_init_to_serve(origin, request, tmp_path):
    source = request.getfixturevalue("wheel") if origin == "wheel" else f"git+{TEMPLATE.as_uri()}"
    attnmt = install(tmp_path / "my environment", source) / "attnmt"
    project = tmp_path / "my project"
    call(attnmt, "init", project)
    call(attnmt, "run", "--preset", "demo", "-S", "train.steps=10", cwd=project)
    call(attnmt, "run", "--preset", "demo", cwd=project)
    call(attnmt, "promote", cwd=project)

    row = (project / "data/clean/test.tsv").read_text(encoding="utf-8").splitlines()[1]
    text = row.split("\t")[0]
    translation = call(attnmt, "translate", text, cwd=project)
    assert call(attnmt, "translate", "--model", "@champion", text, cwd=project) == translation
    assert served(attnmt, project, text) == translation.strip()


def test_a_registered_model_needs_only_what_it_carries_and_lists(trained, tmp_path):
    [version] = trained.versions()
    model = Path(unquote(urlsplit(version.source).path))
    assert "attnmt" not in (model / "requirements.txt").read_text()
    python = install(tmp_path / "environment", "-r", model / "requirements.txt") / "python"
    script = (
        "import json, sys, mlflow.pyfunc;"
        "print(json.dumps(mlflow.pyfunc.load_model(sys.argv[1]).predict(sys.argv[2:])))"
    )
    predicted = json.loads(call(python, "-c", script, model, "Yo como.", cwd=tmp_path))
    assert predicted == trained.attnmt("translate", "Yo como.").splitlines()
