"""Which build of torch `make` installs. A script stands in for uv, and records its calls."""

import os
import shutil
import subprocess
import sys

import pytest

from attnmt.decoding import accelerators
from attnmt.project.create import TEMPLATE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="macOS has one build of torch")

UV = """#!/bin/sh
echo "$*" >> calls
case "$*" in
venv*) mkdir -p .venv/bin && ln -s "$PYTHON_PATH" .venv/bin/python && touch .venv/pyvenv.cfg ;;
*--torch-backend*) exit "$INDEX_STATUS" ;;
esac
"""


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(TEMPLATE / name, tmp_path)
    (tmp_path / ".python-version").write_text("{}.{}\n".format(*sys.version_info))
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/uv").write_text(UV)
    (tmp_path / "tools/uv").chmod(0o755)

    def make(*settings, driver="missing", reachable=True):
        """What `make run` prints, and what it asks of `uv pip`."""
        environment = {
            "PATH": os.pathsep.join([str(tmp_path / "tools"), *os.get_exec_path()]),
            "PYTHON_PATH": os.path.realpath(sys.executable),
            "INDEX_STATUS": str(int(not reachable)),
        }
        (tmp_path / "calls").write_text("")
        command = ["make", "--silent", "run", "PY=true", f"NVIDIA={driver}", *settings]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        calls = (tmp_path / "calls").read_text().splitlines()
        return printed, [call for call in calls if call.startswith("pip")]

    return make


def test_without_a_gpu_the_cpu_build_goes_in_first_and_once(make):
    printed, (trial, torch, rest) = make()
    assert torch.endswith("--torch-backend cpu torch") and trial == f"{torch} --dry-run"
    assert rest.endswith("--editable .") and "--torch-backend" not in rest
    assert printed == ""
    assert make() == ("", [])


def test_the_default_build_is_taken_if_that_cannot_be_had(make):
    printed, (trial, rest) = make(reachable=False)
    assert trial.endswith("--dry-run") and rest.endswith("--editable .")
    assert "CPU build cannot be fetched" in printed


@pytest.mark.parametrize(("settings", "driver"), [(["TORCH=cuda"], "missing"), ([], "Makefile")])
def test_a_gpu_gets_the_default_build_in_place_of_the_cpus(make, tmp_path, settings, driver):
    make()
    (tmp_path / ".venv/lib/python3/site-packages/torch-2.16.0+cpu.dist-info").mkdir(parents=True)
    _, (removal, rest) = make(*settings, driver=driver)
    assert removal.startswith("pip uninstall") and removal.endswith(" torch")
    assert rest.endswith("--editable .") and "--torch-backend" not in rest
    assert make() == ("", [])  # As on a login node that shares the folder.


def test_gpu_check_without_data_is_refused_before_anything_is_installed(make, tmp_path, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        make("gpu-check")
    assert "needs DATA=folder" in capfd.readouterr().err
    assert (tmp_path / "calls").read_text() == ""
    assert make("gpu-check", "DATA=my data")[1]


def test_make_and_training_look_for_the_same_driver():
    line = f"NVIDIA := {' '.join(map(str, accelerators._DRIVERS))}"
    assert line in (TEMPLATE / "Makefile").read_text().splitlines()
