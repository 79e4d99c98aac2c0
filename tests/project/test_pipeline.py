"""The real dvc.yaml on a small synthetic corpus."""

import pytest
from dvc.repo import Repo

from attnmt.corpus.synthetic import generate


def test_one_run_gives_one_finished_run_and_a_champion(trained):
    [run] = trained.runs()
    assert run.info.status == "FINISHED"
    assert trained.json("reports/scores.json")["bleu"] in run.data.metrics.values()
    assert [version.run_id for version in trained.versions()] == [run.info.run_id]
    assert list(trained.aliases()) == ["champion"]
    assert "attnmt ui" in trained.output


def test_git_gets_the_lock_and_the_small_reports_and_no_path(trained):
    added = trained.call("git", "diff", "--name-only", "HEAD~").split()
    reports = ["clean.json", "history.csv", "scores.json", "signatures.json", "train.json"]
    assert added == ["dvc.lock", "params.yaml", *(f"reports/{name}" for name in reports)]
    assert not any(str(trained.folder) in (trained.folder / name).read_text() for name in added)


def test_dvc_shows_metrics_and_plots_with_no_flags(project):
    assert "bleu" in project.dvc("metrics", "show")
    assert "WARNING" not in project.dvc("plots", "show")
    page = (project.folder / "dvc_plots/index.html").read_text()
    assert all(name in page for name in ("dev_loss", "attention.png", "bleu_by_length.png"))


def test_a_new_beam_size_evaluates_again_and_trains_nothing(project):
    project.set("decode.beam=2")
    assert project.repro() == ["evaluate"]
    assert len(project.runs()) == 1
    assert {alias: int(n) for alias, n in project.aliases().items()} == {
        "champion": 1,
        "challenger": 2,
    }


def test_a_typo_in_a_late_section_stops_the_first_stage(new_project):
    project = new_project()
    params = project.folder / "params.yaml"
    params.write_text(params.read_text().replace("auto_promote", "auto_promot"))
    output = project.dvc("repro", succeeds=False)
    assert "register.auto_promot: unknown key" in output
    assert "Traceback" not in output
    assert not (project.folder / "data/raw").exists()


def stale(project):
    """The stages that DVC would run, apart from those downstream and those that always run."""
    with Repo(str(project.folder)) as repo:
        return {name.split(":")[-1] for name in repo.status()} - {"download", "register"}


EDITS = {
    "clean.max_characters=99": {"clean"},
    "tokenize.seed=2": {"tokenize"},
    "model.width=16": {"train"},
    "train.seed=2": {"train"},
    "decode.beam=2": {"evaluate"},
    "evaluate.examples=1": {"evaluate"},
    "register.auto_promote=true": set(),
    "studies.sentences=[Hola]": set(),
    "src/attnmt/corpus/config.py": {"clean"},
    "src/attnmt/text/config.py": {"tokenize", "train", "evaluate"},
    "src/attnmt/training/config.py": {"train"},
    "src/attnmt/search/beam.py": {"evaluate"},
    "src/attnmt/translator.py": {"evaluate"},
    "src/attnmt/evaluation/metrics.py": {"evaluate"},
    "src/attnmt/tracking/registry.py": {"tokenize", "evaluate"},
    "src/attnmt/serving/app.py": set(),
    "src/attnmt/cli.py": set(),
}


def test_each_edit_makes_exactly_the_right_stages_stale(project):
    found = {}
    for edit in EDITS:
        file = project.folder / ("params.yaml" if "=" in edit else edit)
        before = file.read_bytes()
        if "=" in edit:
            project.set(edit)
        else:
            file.write_bytes(before + b"# edited\n")
        found[edit] = stale(project)
        file.write_bytes(before)
    assert found == EDITS


def test_editing_the_registry_code_trains_nothing(project):
    with (project.folder / "src/attnmt/tracking/registry.py").open("a") as file:
        file.write("# edited\n")
    assert project.repro("train") == ["tokenize"]


@pytest.mark.parametrize("key", ["source", pytest.param("test", marks=pytest.mark.slow)])
def test_editing_a_local_corpus_file_reruns_the_pipeline(new_project, key):
    project = new_project("new", f"corpus.{key}=my pairs.tsv")
    rows = [f"{english}\t{spanish}\n" for english, spanish in generate(60, seed=7)]
    (project.folder / "my pairs.tsv").write_text("".join(rows[:50]))
    project.repro("clean")
    (project.folder / "my pairs.tsv").write_text("".join(rows))
    assert project.repro("clean") == ["clean"]


def test_editing_word_vectors_changes_what_train_depends_on(new_project):
    project = new_project("new", "tokenize.units=words", "train.source_vectors=es.vec")
    vectors = project.folder / "es.vec"

    def checksums():
        project.call("python", "-m", "pipeline.vectors")
        return project.json("data/vectors.json")

    assert "no file es.vec" in project.call("python", "-m", "pipeline.vectors", succeeds=False)
    vectors.write_text("1 2\ngato 0.1 0.2\n")
    first = checksums()
    vectors.write_text("1 2\ngato 0.1 0.3\n")
    second = checksums()
    assert second != first
    vectors.unlink()
    assert checksums() == second


@pytest.mark.slow
def test_going_back_to_earlier_params_trains_nothing_and_force_trains_again(project):
    first = project.weights()
    project.set("train.seed=2")
    assert project.repro() == ["train", "evaluate"]
    assert project.weights() != first
    assert "bleu" in project.dvc("metrics", "diff", "--all")
    project.set("train.seed=1")
    assert project.repro() == []
    assert project.weights() == first
    assert "train" in project.repro("--force")
    assert project.weights() == first
    assert (len(project.runs()), len(project.versions())) == (2, 2)
