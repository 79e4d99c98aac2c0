"""Helper processes give the same results, and never outlive or hold up their owner."""

import gc
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from attnmt import Translator, UserError
from attnmt.corpus.synthetic import generate
from attnmt.decoding import onnx_engine
from attnmt.inference.helpers import Helpers
from attnmt.inference.worker import Worker

ENGLISH, SPANISH = map(list, zip(*generate(4000, seed=7), strict=True))


def process_id(worker):
    return os.getpid()


def loaded(helpers):
    """The process of a helper, once one answers."""
    deadline = time.monotonic() + 60
    while (found := helpers.call(process_id)) == os.getpid():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return psutil.Process(found)


@pytest.fixture
def helpers():
    helpers = Helpers([], list, 1)
    helpers.start()
    return helpers


def test_helpers_change_no_result(tiny_model, monkeypatch):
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
    assert translator._helpers.call(process_id) == os.getpid()
    translator.score(SPANISH, ENGLISH)
    loaded(translator._helpers)
    assert results() == alone


def test_a_later_worker_refuses_a_folder_that_was_trained_into(tiny_model, tmp_path):
    translator = Translator(shutil.copytree(tiny_model, tmp_path / "model"))
    config = tmp_path / "model/config.json"
    config.write_text(config.read_text().replace(translator.bundle.training_key, "another"))
    with pytest.raises(UserError, match="another model"):
        Worker.again(translator.bundle, {}, translator.decoding)


def test_the_work_of_a_killed_helper_is_done_here(helpers):
    loaded(helpers).kill()
    assert helpers.call(process_id) == os.getpid()


def test_an_error_in_a_helper_is_raised_here(helpers):
    loaded(helpers)
    with pytest.raises(IndexError):
        helpers.call(list.pop)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_leaves_its_parents_helpers_alone(helpers):
    helper = loaded(helpers)
    if not (child := os.fork()):
        os._exit(helpers.call(process_id) != os.getpid())
    assert os.waitpid(child, 0)[1] == 0
    assert helpers.call(process_id) == helper.pid


def test_a_helper_ends_when_its_owner_is_dropped():
    helpers = Helpers([], list, 1)
    helpers.start()
    helper = loaded(helpers)
    del helpers
    gc.collect()
    assert not helper.is_running()


def test_a_helper_ends_when_its_owner_is_killed():
    script = (
        "from attnmt.inference.helpers import Helpers\n"
        "helpers = Helpers([], list, 1); helpers.start(); print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe) as owner:
        owner.stdout.readline()
        [helper] = psutil.Process(owner.pid).children()
        owner.kill()
    deadline = time.monotonic() + 60
    while helper.is_running() and helper.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.02)
