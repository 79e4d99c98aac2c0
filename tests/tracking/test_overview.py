"""What runs and versions hold and say, for MLflow's UI to show."""

from pathlib import Path

import pytest

from attnmt.cli import main
from attnmt.common.files import write_json
from attnmt.tracking import registry
from attnmt.tracking.champion import Champion
from attnmt.tracking.overview import refresh_overview
from attnmt.tracking.registry import Version
from attnmt.tracking.versions import decisions

NAME = "attnmt-es-en"

pytestmark = pytest.mark.usefixtures("stub_pyfunc")


def source_run(store, version):
    return store.client.get_run(store.client.get_model_version(NAME, str(version)).run_id)


def test_each_version_keeps_its_own_scores_report_curves_and_datasets(
    train, register, report, store, bundle
):
    train()
    register()
    report("scores", bleu=49.5)
    Path("reports/evaluation/report.md").write_text("Greedy")
    register(decode={"beam": 1})
    for version, facts in enumerate([("baseline", 51.25, "# Eval"), ("beam=1", 49.5, "Greedy")], 1):
        run = source_run(store, version)
        text = Path.from_uri(f"{run.info.artifact_uri}/evaluation/report.md").read_text()
        assert (run.info.run_name.split()[0], run.data.metrics["test_bleu"], text[:6]) == facts
        curve = store.client.get_metric_history(run.info.run_id, "dev_bleu")
        assert (len(curve), len(run.inputs.dataset_inputs)) == (len(bundle.history()), 3)


def test_one_changed_setting_is_one_changed_param(retrain, store):
    retrain({}, derived={"learning_rate": 0.02})
    retrain({"model.width": 256}, derived={"learning_rate": 0.009})
    first, second = (source_run(store, version).data for version in (1, 2))
    assert dict(second.params.items() - first.params.items()) == {"model.width": "256"}
    assert second.tags["derived.train.learning_rate"] == "0.009"
    assert sorted(second.metrics)[:2] == ["BLEU", "chrF"] and len(second.metrics) <= 13


def test_named_sets_and_the_data_report_are_logged(
    train, register, report, store, bundle, project, capsys
):
    news = {"bleu": 12.5, "bleu_ci": 1.0, "chrf": 40.0, "chrf_ci": 1.0, "sentences": 50}
    report("scores", sets={"news": news, "chat": news | {"bleu": 60.0}}, dev_sets={"news": news})
    names = {"dev": ["news", "chat"], "test": ["news", "chat"]}
    write_json(project / "data/clean/sets.json", names)
    for name in ("dev/news", "dev/chat", "test/news", "test/chat"):
        Path("data/clean", name).parent.mkdir(exist_ok=True)
        (bundle.folder / "dev.tsv").copy(f"data/clean/{name}.tsv")
    Path("reports/data").mkdir()
    for name in ("data/report.md", "data/report.png", "evaluation/curves.png"):
        Path("reports", name).write_text(name)
    train()
    register()

    run = source_run(store, 1)
    scores = {key: value for key, value in run.data.metrics.items() if "bleu " in key.lower()}
    assert scores == {"BLEU news": 12.5, "BLEU chat": 60.0, "dev_bleu news": 12.5}
    assert "test/chat" in [each.dataset.name for each in run.inputs.dataset_inputs]
    files = Path.from_uri(run.info.artifact_uri)
    assert sorted(path.name for path in files.glob("*.png")) == ["curves.png", "data_report.png"]
    assert (files / "data/report.md").read_text() == "data/report.md"
    card = store.client.get_model_version(NAME, "1").description
    assert card.startswith("es→en, BLEU 12.5 on `news`, BLEU 60.0 on `chat`, beam 5\n")
    main(["models"])
    assert "BLEU chat" in capsys.readouterr().out

    assert list(registry.named_dev_sets(Version(NAME, 1))) == ["news", "chat"]
    write_json(project / "data/clean/sets.json", names | {"dev": ["chat"]})
    register()
    [(name, path)] = registry.named_dev_sets(Version(NAME, 1)).items()
    assert (name, path.read_bytes()) == ("chat", (bundle.folder / "dev.tsv").read_bytes())


def test_the_models_page_says_which_is_champion_and_why(train, register, store):
    train()
    register()
    store.client.update_registered_model(NAME, "For the help desk.")
    register(decode={"beam": 1})
    Champion(store, NAME).promote(2, "promoted against version 1: better. Reason: <b>`now`")
    page = store.client.get_registered_model(NAME).description
    assert page.startswith("**The champion is version 2:** es→en, BLEU 51.2, beam 1")
    assert "`promoted against version 1: better. Reason: <b>'now'`" in page
    assert page.endswith("\n\nFor the help desk.") and page.count("Promote model") == 1
    assert [source_run(store, version).data.tags["attnmt.status"][:35] for version in (1, 2)] == [
        "v1: a former champion",
        "@champion v2: against v1: better. R",
    ]
    assert len(store.client.get_model_version(NAME, "2").tags) == 5


def test_a_copy_does_not_take_over_anothers_decisions(train, register, store):
    train()
    register()
    first = store.client.get_model_version(NAME, "1")
    copy = store.client.create_model_version(NAME, f"models:/{NAME}/1", first.run_id, first.tags)
    assert decisions(first) and not decisions(copy)
    assert registry.fetch(2) == registry.fetch(1)
    assert "/1 @champion" in register()

    store.client.set_registered_model_alias(NAME, "champion", "2")
    refresh_overview(store)
    page = store.client.get_registered_model(NAME).description
    assert "version 2:** A copy of" in page and "no promotion is on record" in page


def test_a_deleted_run_comes_back_to_its_version(train, register, store, all_runs):
    train()
    register()
    run_id = source_run(store, 1).info.run_id
    store.client.delete_run(run_id)
    train()
    assert "/1 @champion" in register()
    assert [run.info.run_id for run in all_runs()] == [run_id]
