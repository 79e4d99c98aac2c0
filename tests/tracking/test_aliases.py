"""Which new versions get an alias: not broken ones, and not experiments."""

import pytest

from attnmt.cli import main
from attnmt.tracking import registry

NAME = "attnmt-es-en"
FAULT = "It is no better than copying its source."

pytestmark = pytest.mark.usefixtures("stub_pyfunc")


def test_a_broken_model_gets_no_alias_even_as_the_first(retrain, report, store, all_runs, capsys):
    report("evaluation/health", faults=[FAULT])
    printed = retrain({"register.auto_promote": True}, 0.1)
    assert f"cannot become the champion: {FAULT}" in printed
    assert registry.aliases(store, NAME) == {}
    assert all_runs()[0].data.tags["attnmt.status"] == f"v1 broken: {FAULT}"
    assert store.client.get_model_version(NAME, "1").description.startswith("Broken: es→en")
    main(["models"])
    assert "broken" in capsys.readouterr().out

    report("evaluation/health", faults=[])
    assert "/2 @champion" in retrain({"train.seed": 2})


def test_a_toy_works_and_is_marked(retrain, report, store, all_runs):
    report("evaluation/health", toy=True, notes=["The corpus is synthetic."])
    assert "/1 @champion, marked as a toy" in retrain({})
    assert store.client.get_model_version(NAME, "1").tags["toy"] == "The corpus is synthetic."
    assert all_runs()[0].data.tags["attnmt.status"].startswith("@champion v1 toy")


def test_an_experiment_moves_no_alias_until_the_pipeline_runs_it(
    retrain, register, store, monkeypatch
):
    monkeypatch.setenv("DVC_EXP_NAME", "tidy-ant")
    printed = retrain({"train.seed": 2, "register.auto_promote": True})
    assert "`attnmt promote 1`" in printed and registry.aliases(store, NAME) == {}

    monkeypatch.delenv("DVC_EXP_NAME")
    assert "/1 @challenger" in register()
