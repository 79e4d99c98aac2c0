import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from attnmt.tracking import runs

PARAMS = {
    "model": {"cell": "gru", "width": 32, "attention": "dot"},
    "train": {"steps": 30, "source_vectors": "https://ann:hunter2@host/vectors.txt"},
}
ROWS = [{"step": step, "train_loss": 1 / step, "dev_bleu": None} for step in (10, 20, 30)]
BUNDLE = SimpleNamespace(weights_id="ab" * 32, history=lambda: ROWS)


def live(key="0123456789"):
    return runs.live_run(key, PARAMS, [("es", "en")])


def test_a_run_has_a_name_params_and_curves(store, all_runs):
    with live() as run:
        run.log(ROWS[0])
        run.finish(BUNDLE)
    [run] = all_runs()
    assert (run.info.run_name, run.info.status) == ("es-en gru-32 dot 30 steps 012345", "FINISHED")
    assert run.data.params["train.source_vectors"] == "https://host/vectors.txt"
    history = store.client.get_metric_history(run.info.run_id, "train_loss")
    assert sorted(metric.step for metric in history) == [10, 20, 30]
    assert b"hunter2" not in store.database.read_bytes()


@pytest.mark.parametrize(
    ("error", "status"),
    [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED"), (SystemExit, "KILLED")],
)
def test_a_broken_run_says_so_and_is_reopened(store, all_runs, error, status):
    with pytest.raises(error), live() as run:
        run.log(ROWS[0])
        run.log(ROWS[1])
        raise error
    assert [run.info.status for run in all_runs()] == [status]

    with live() as run:
        run.log(ROWS[1])
        run.finish(BUNDLE)
    [run] = all_runs()
    assert run.info.status == "FINISHED"
    assert len(store.client.get_metric_history(run.info.run_id, "train_loss")) == 3


def test_one_run_per_model_however_often_it_is_trained(root, all_runs):
    for weights_id in ("aa", "aa", "bb"):
        with live() as run:
            run.finish(SimpleNamespace(weights_id=weights_id, history=list))
    assert sorted(run.data.tags["weights_id"] for run in all_runs()) == ["aa", "bb"]


def test_only_abandoned_runs_are_closed(store, all_runs):
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    now, ours = time.time(), {"training_key": "key"}
    cases = {
        "dead": ours | {"process": f"{socket.gethostname()}:{ended.pid}", "heartbeat": now},
        "silent": ours | {"process": "elsewhere:1", "heartbeat": now - runs.SILENCE_SECONDS - 1},
        "elsewhere": ours | {"process": f"elsewhere:{ended.pid}", "heartbeat": now},
        "not ours": {"heartbeat": 0},
    }
    for name, tags in cases.items():
        store.client.create_run(store.experiment_id(), tags=tags, run_name=name)
    runs.close_abandoned_runs(store)
    killed = {run.info.run_name for run in all_runs() if run.info.status == "KILLED"}
    assert killed == {"dead", "silent"}


def test_a_studys_runs_are_nested_under_it(root, all_runs, monkeypatch):
    monkeypatch.setenv("ATTNMT_STUDY", "what's attention")
    for key in ("aa", "bb"):
        with live(key) as run:
            run.finish(SimpleNamespace(weights_id=key, history=list))
    *children, parent = sorted(all_runs(), key=lambda run: run.info.run_name)
    assert parent.info.run_name == "study: what's attention"
    assert [run.data.tags["mlflow.parentRunId"] for run in children] == [parent.info.run_id] * 2


def test_training_goes_on_without_a_store_and_says_so_once(root, server, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url.replace("//", "//ann:hunter2@"))
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with live() as run:
        for row in ROWS:
            run.log(row)
        run.finish(BUNDLE)
    [message] = capsys.readouterr().err.splitlines()
    assert server.url in message and "refused" in message and "hunter2" not in message


def test_two_jobs_that_train_alike_keep_their_run(root, all_runs):
    with live() as first:
        while not all_runs():
            time.sleep(0.05)
        with live() as second:
            second.finish(BUNDLE)
        first.finish(BUNDLE)
    assert [run.data.tags["weights_id"] for run in all_runs()] == [BUNDLE.weights_id]
