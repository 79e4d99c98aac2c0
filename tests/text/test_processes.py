import os
import signal
import subprocess
import sys

import pytest

from attnmt import UserError
from attnmt.common import processes as cores
from attnmt.text.processes import map_in_processes

SLEEPERS = """
import os, time
from attnmt.errors import clean_exit
from attnmt.text.processes import map_in_processes

def sleep(_):
    os.write(1, b"busy\\n")
    time.sleep(600)

if __name__ == "__main__":
    with clean_exit():
        list(map_in_processes(sleep, range(9), 2))
"""


def test_results_keep_their_order_and_items_are_read_as_needed():
    items = iter(range(-20, 0))
    results = map_in_processes(abs, items, 2)
    assert (next(results), next(items)) == (20, -17)
    assert list(results) == [19, 18, *range(16, 0, -1)]


def test_a_killed_worker_is_an_error():
    with pytest.raises(UserError, match="killed"):
        list(map_in_processes(signal.raise_signal, [signal.SIGKILL] * 5, 2))


@pytest.mark.parametrize(
    ("kill", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
def test_workers_end_quietly_with_their_parent(tmp_path, kill, number):
    (script := tmp_path / "sleepers.py").write_text(SLEEPERS)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    parent = subprocess.Popen([sys.executable, script], start_new_session=True, **pipes)
    assert [parent.stdout.readline() for _ in range(2)] == [b"busy\n"] * 2
    kill(parent.pid, number)
    errors = parent.communicate(timeout=60)[1]  # The pipes stay open while any worker lives.
    assert parent.returncode and b"Traceback" not in errors


@pytest.mark.parametrize(("quota", "count"), [("max", 8), ("150000", 2), ("2000000", 8)])
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, count):
    (tmp_path / "cpu.max").write_text(f"{quota} 100000\n")
    monkeypatch.setattr(cores, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert cores.usable_cores() == count
