"""attnmt away from its checkout: in a new environment that is never activated."""

import json
import os
import socket
import subprocess
import sys
import time
import zipfile
from importlib.metadata import distributions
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


def installed(programs):
    """The version of each library in the environment whose bin folder is `programs`."""
    [packages] = programs.parent.glob("lib/*/site-packages")
    return {each.name: each.version for each in distributions(path=[str(packages)])}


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


def served(attnmt, project, text, *options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [attnmt, "serve", "--port", str(port), *options]
    server = subprocess.Popen(command, cwd=project, env=BARE)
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
    python = install(tmp_path / "environment", "-r", model / "requirements.txt") / "python"
    assert not {"attnmt", "dvc", "mlflow", "scipy", "torch"} & installed(python.parent).keys()
    script = (
        "import json, sys, mlflow.pyfunc;"
        "print(json.dumps(mlflow.pyfunc.load_model(sys.argv[1]).predict(sys.argv[2:])))"
    )
    predicted = json.loads(call(python, "-c", script, model, "Yo como.", cwd=tmp_path))
    assert predicted == trained.attnmt("translate", "Yo como.").splitlines()[:1]  # Doubts follow.


def test_the_light_install_translates_and_serves_and_becomes_the_whole(tiny_model, wheel, tmp_path):
    programs = install(tmp_path / "environment", "--compile-bytecode", TEMPLATE / "light")
    files = [path for path in programs.parent.rglob("*") if not path.is_symlink()]
    assert sum(path.stat().st_blocks * 512 for path in files) < 300e6
    assert not {"dvc", "mlflow", "pytorch-lightning", "torch"} & installed(programs).keys()

    attnmt, model = programs / "attnmt", ["--model", tiny_model]
    assert call(attnmt, "translate", *model, "Veo el gato.", cwd=tmp_path) == "I see the cat.\n"
    (tmp_path / "page.md").write_text("# Veo el *gato*.\n")
    assert call(attnmt, "translate", *model, "page.md", cwd=tmp_path) == "# I see the *cat*.\n"
    assert served(attnmt, tmp_path, "Veo el gato.", *model) == "I see the cat."
    refused = subprocess.run([attnmt, "init", tmp_path / "project"], env=BARE, capture_output=True)
    assert refused.returncode == 1 and b"pip install ." in refused.stderr

    call(sys.executable, "-m", "uv", "pip", "install", "--python", programs.parent, wheel)
    call(attnmt, "init", tmp_path / "project")


@pytest.mark.parametrize(
    "platform", ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin"]
)
def test_each_system_that_the_readme_admits_has_wheels(platform):
    assert "glibc 2.28" in (readme := (TEMPLATE / "README.md").read_text()) and "macOS 14" in readme
    resolve = [sys.executable, "-m", "uv", "pip", "compile", TEMPLATE / "pyproject.toml"]
    # Hydra's parser is published only as source, which is pure Python.
    wheels = ["--only-binary=:all:", "--no-binary=antlr4-python3-runtime"]
    target = ["env", "MACOSX_DEPLOYMENT_TARGET=14.0", *resolve, "--python-platform", platform]
    assert "torch==" in call(*target, *wheels, "--constraint", TEMPLATE / "constraints.txt")
