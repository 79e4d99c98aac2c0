"""The real dvc.yaml on a small synthetic corpus."""

import re
import shutil
import sys
import time
from subprocess import PIPE, STDOUT

import pytest
from dvc.repo import Repo
from filelock import FileLock
from matplotlib.image import imread

from attnmt.common.section import parse_yaml, read_yaml
from attnmt.corpus.synthetic import generate
from attnmt.model.bundle import Bundle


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
    assert len(trained.call("git", "ls-tree", "-r", "--name-only", "HEAD~").split()) <= 25


def test_dvc_shows_metrics_and_plots_with_no_flags(project):
    assert "bleu" in project.dvc("metrics", "show")
    assert "WARNING" not in project.dvc("plots", "show")
    page = (project.folder / "dvc_plots/index.html").read_text()
    assert all(name in page for name in ("dev_loss", "attention.png", "bleu_by_length.png"))
    titles = re.findall(r'"title": {"text": "(.*?)"', page)
    assert sorted(titles) == ["Accuracy", "Dev BLEU", "Loss"]
    widths = [imread(path).shape[1] for path in project.folder.glob("dvc_plots/static/*.png")]
    assert len(widths) == 5 and max(widths) <= 1220


def test_a_new_beam_size_evaluates_again_and_trains_nothing(project):
    project.set("decode.beam=2")
    assert project.repro() == ["evaluate"]
    assert len(project.runs()) == 2  # Each version keeps its own scores.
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


SETTINGS = {
    "clean.max_characters=99": {"clean"},
    "reverse.steps=5": {"reverse"},
    "synthesize.teacher=1": {"synthesize"},
    "tokenize.seed=2": {"tokenize"},
    "model.width=16": {"train"},
    "train.seed=2": {"train"},
    "decode.beam=2": {"evaluate"},
    "evaluate.examples=1": {"evaluate"},
    "register.auto_promote=true": set(),
    "studies.sentences=[Hola]": set(),
}


def test_each_setting_makes_exactly_the_right_stages_stale(project):
    found, params = {}, project.folder / "params.yaml"
    before = params.read_bytes()
    for setting in SETTINGS:
        project.set(setting)
        found[setting] = stale(project)
        params.write_bytes(before)
    assert found == SETTINGS


def test_a_failed_export_and_its_mend_cost_no_training(project):
    project.add_package()
    project.edit("src/attnmt/export/graphs.py", "raise SystemExit('broken export')\n")
    output = project.dvc("repro", succeeds=False)
    assert "broken export" in output and "Running stage 'train'" not in output
    assert "dvc checkout" in project.attnmt("translate", "Yo como.", succeeds=False)
    graphs = project.folder / "src/attnmt/export/graphs.py"
    graphs.write_text(graphs.read_text().replace("raise SystemExit('broken export')", "# mended"))
    assert project.repro() == ["reverse", "export"]


def test_params_edited_during_training_are_not_recorded_and_a_second_run_writes_nothing(project):
    project.set("train.seed=2")
    params, lock = project.folder / "params.yaml", (project.folder / "dvc.lock").read_text()
    before = params.read_text()
    # After training, the stage waits for a lock that this test holds.
    (project.folder / "pipeline/train.py").write_text(
        "import pathlib, filelock\n"
        "from attnmt.stages.runner import run_stage\n"
        "from attnmt.stages.train import train_model\n"
        "def wait():\n"
        "    pathlib.Path('trained').touch()\n"
        "    filelock.FileLock('gate').acquire()\n"
        "run_stage(train_model, wait)\n"
    )
    with FileLock(project.folder / "gate"):
        dvc = project.start(sys.executable, "-m", "dvc", "repro", stdout=PIPE, stderr=STDOUT)
        while not (project.folder / "trained").exists():
            assert dvc.poll() is None, dvc.stdout.read()
            time.sleep(0.05)
        assert "already running" in project.attnmt("run", "-S", "train.seed=3", succeeds=False)
        assert params.read_text() == before
        project.set("train.seed=3")
    output = dvc.communicate()[0]
    assert dvc.returncode and "`train` in params.yaml changed while `train` ran" in output
    recorded = read_yaml(project.folder / "dvc.lock")["stages"]["train"]
    assert recorded == parse_yaml(lock.encode(), "lock")["stages"]["train"]
    params.write_text(before)
    assert "Resuming from step 20" in project.dvc("repro", "train")


def test_a_model_is_not_registered_under_params_that_an_earlier_stage_did_not_see(project):
    project.set("clean.max_characters=99")
    output = project.dvc("repro", "--single-item", "register", succeeds=False)
    assert "`clean` have changed since it ran" in output


def test_the_model_of_another_branch_is_refused(project):
    project.attnmt("translate", "Yo como.")
    config = project.folder / "models/model/config.json"
    config.write_text(config.read_text() + "\n")
    for _ in range(2):  # With DVC's cache, and without.
        assert "`dvc checkout` brings" in project.attnmt("translate", "Yo como.", succeeds=False)
        project.attnmt("translate", "--model", str(config.parent), "Yo como.")
        shutil.rmtree(project.folder / ".dvc/cache", ignore_errors=True)
    config.write_text(config.read_text()[:-1])
    project.attnmt("translate", "Yo como.")


def test_a_parents_alias_is_followed(project):
    def parent():
        project.call("python", "-m", "pipeline.download")
        return project.json("data/parent/parent.json")["id"]

    store, [first] = project.store(), project.versions()
    project.set("tokenize.parent=@champion")
    assert parent() == first.tags["model_id"]
    other = shutil.copytree(
        project.folder / "models/model", project.folder / "other/artifacts/model"
    )
    (other / "config.json").write_text((other / "config.json").read_text() + "\n")
    store.create_model_version(first.name, other.parents[1].as_uri(), tags={"model_id": "other"})
    store.set_registered_model_alias(first.name, "champion", "2")
    assert parent() == Bundle.open(other).id
    assert "tokenize" in stale(project)
    (project.folder / "mlflow.db").unlink()
    assert parent() == Bundle.open(other).id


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
        project.call("python", "-m", "pipeline.download")
        return project.json("data/vectors.json")

    assert "no file es.vec" in project.call("python", "-m", "pipeline.download", succeeds=False)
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
    assert project.repro() == ["train", "export", "evaluate"]
    assert project.weights() != first
    assert "bleu" in project.dvc("metrics", "diff", "--all")
    project.set("train.seed=1")
    assert project.repro() == []
    assert project.weights() == first
    assert "train" in project.repro("--force")
    assert project.weights() == first
    assert (len(project.runs()), len(project.versions())) == (2, 2)
