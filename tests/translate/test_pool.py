"""Worker processes give the same results, and never outlive or hold up their owner."""

import gc
import operator
import os
import shutil
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from attnmt import Translator, UserError
from attnmt.common.processes import Pool, is_alive
from attnmt.corpus.synthetic import generate
from attnmt.decoding import onnx_engine
from attnmt.inference.translate import LoadedModel

ENGLISH, SPANISH = map(list, zip(*generate(4000, seed=7), strict=True))


def process_id(state, item):
    return os.getpid()


def fails_in_a_worker(state, owner):
    if os.getpid() != owner:
        raise ValueError("private " + "text")
    return "done"


def runner(pool):
    """The process that takes the next call."""
    [found] = pool.map(process_id, [None])
    return found


def started(state=0, build=int):
    pool = Pool(state, build, 2)
    pool.start(wait=True)
    return pool


def expected_failure(caplog):
    text = caplog.text
    caplog.clear()
    return text


def test_results_keep_their_order_and_items_are_read_as_needed():
    items = iter(range(20))
    results = started().map(operator.sub, items)
    assert (next(results), next(items)) == (0, 4)
    assert list(results) == [-1, -2, -3, *range(-5, -20, -1)]


def test_workers_change_no_result(tiny_model, monkeypatch):
    monkeypatch.setattr(onnx_engine, "usable_cores", lambda: 2)
    translator = Translator(tiny_model, glossary={"coche": "motor"}, beam=2)

    def results():
        texts = SPANISH[:300]
        return (
            translator.translate(texts),
            translator.details(texts, nbest=2, attention=True),
            translator.score(texts, ENGLISH[:300]),
        )

    alone = results()
    assert runner(translator._pool) == os.getpid()
    translator.score(SPANISH, ENGLISH)
    translator._pool.start(wait=True)
    assert runner(translator._pool) != os.getpid()
    assert results() == alone


def test_a_worker_refuses_a_folder_that_was_trained_into(tiny_model, tmp_path):
    translator = Translator(shutil.copytree(tiny_model, tmp_path / "model"))
    config = tmp_path / "model/config.json"
    config.write_text(config.read_text().replace(translator.bundle.training_key, "another"))
    with pytest.raises(UserError, match="another model"):
        LoadedModel.reload(translator.bundle, "cpu", {}, translator.decoding)


def test_a_killed_worker_is_logged_and_its_work_done_here(caplog):
    pool = started()
    psutil.Process(runner(pool)).kill()
    assert runner(pool) == os.getpid()
    assert "was lost" in expected_failure(caplog)


def test_a_workers_error_is_logged_without_its_text_and_the_worker_stays(caplog):
    pool = started()
    assert list(pool.map(fails_in_a_worker, [os.getpid()])) == ["done"]
    log = expected_failure(caplog)
    assert "ValueError" in log and "fails_in_a_worker" in log and "private text" not in log
    assert runner(pool) != os.getpid()
    with pytest.raises(ZeroDivisionError):
        list(pool.map(operator.truediv, [0]))
    assert "ZeroDivisionError" in expected_failure(caplog)


def test_a_worker_that_cannot_load_is_logged(caplog):
    assert runner(started(build=partial(int, "x"))) == os.getpid()
    assert "ValueError" in expected_failure(caplog)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_leaves_its_parents_workers_alone():
    pool = started()
    worker = runner(pool)
    if not (child := os.fork()):
        os._exit(runner(pool) != os.getpid())
    assert os.waitpid(child, 0)[1] == 0
    assert runner(pool) == worker


def test_a_worker_ends_when_its_pool_is_dropped():
    worker = runner(started())
    gc.collect()
    assert not is_alive(worker)


def test_a_worker_ends_when_its_owner_is_killed():
    script = (
        "from attnmt.common.processes import Pool\n"
        "pool = Pool(0, int, 2); pool.start(); print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe) as owner:
        owner.stdout.readline()
        [worker] = psutil.Process(owner.pid).children()
        owner.kill()
    deadline = time.monotonic() + 60
    while is_alive(worker.pid):
        assert time.monotonic() < deadline
        time.sleep(0.02)
