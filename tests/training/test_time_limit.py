"""`--minutes`, on a machine whose clock stands still and whose steps take a given time."""

from types import SimpleNamespace

import pytest

from attnmt.errors import UserError
from attnmt.model.config import ModelSettings
from attnmt.training import time_limit
from attnmt.training.config import TrainConfig
from attnmt.training.fit import Speed, Training
from attnmt.training.recipe import MOST_EPOCHS
from tests.model.variants import variant

TOKENS_A_SECOND = 1_000


@pytest.fixture
def plan(ids, monkeypatch):
    def measure(training, seconds):
        return Speed(1, training.config.batch_tokens / TOKENS_A_SECOND, 500)

    monkeypatch.setattr(Training, "measure", measure)
    monkeypatch.setattr(time_limit, "time", SimpleNamespace(monotonic=lambda: 0))

    def run(seconds, choose_width=True, **model):
        settings = ModelSettings(**model), TrainConfig()
        return time_limit.fit_to_deadline(ids, *settings, seconds, 1, choose_width)

    return run


@pytest.mark.parametrize("seconds", [100, 300])
def test_the_steps_fill_most_of_the_time(plan, seconds):
    values = plan(seconds)
    training = values["train.steps"] * values["train.batch_tokens"] / TOKENS_A_SECOND
    assert 0.8 * seconds < training < seconds - 9


def test_more_time_than_the_corpus_can_use_is_left(plan, ids):
    values = plan(10**6)
    assert values == plan(10**7)
    settings = {key.removeprefix("train."): x for key, x in values.items() if key != "model.width"}
    training = Training(ids, ModelSettings(), TrainConfig(**settings), ids)
    epoch = training.recipe.epoch_steps(training.config, values["train.batch_tokens"])
    assert values["train.steps"] == MOST_EPOCHS * epoch


def test_a_short_time_gets_a_narrow_network_unless_the_width_is_kept(plan):
    assert plan(100, width=300)["model.width"] < plan(10**6)["model.width"]
    assert plan(100, heads=3)["model.width"] % 3 == 0
    assert "model.width" not in plan(100, choose_width=False, width=300)


def test_too_short_a_time_is_refused(plan):
    with pytest.raises(UserError, match=r"too short.* Try \d+ more"):
        plan(10)


def test_measuring_keeps_nothing(ids, tmp_path):
    config = TrainConfig(steps=10**6, batch_tokens=200)
    speed = Training(ids, variant("default"), config, tmp_path).measure(0.01)
    assert min(speed) > 0
    assert not list(tmp_path.iterdir())
