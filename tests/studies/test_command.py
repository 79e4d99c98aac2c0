"""Studies through the real DVC and MLflow, as a user with no git identity runs them."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from mlflow import MlflowClient

from attnmt.corpus.synthetic import generate

pytestmark = pytest.mark.slow

TINY = "model: {width: 32, encoder_layers: 1}\ntrain: {steps: 20, validations: 1}\n"


def attnmt(folder, *arguments):
    environment = os.environ | {"HOME": str(folder.parent), "XDG_CONFIG_HOME": str(folder.parent)}
    command = [sys.executable, "-m", "attnmt", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project"
    folder.mkdir()
    assert attnmt(folder, "init", ".").returncode == 0
    return folder


def run_study(project, *arguments):
    before = (project / "params.yaml").read_bytes()
    done = attnmt(project, "study", *arguments)
    assert done.returncode == 0, done.stderr
    assert (project / "params.yaml").read_bytes() == before
    [folder] = (project / "reports/studies").iterdir()
    return folder, pd.read_csv(folder / "table.csv")


def store(project):
    uri = f"sqlite:///{project / 'mlflow.db'}"
    return MlflowClient(uri, uri)


def runs_of(project, study):
    client = store(project)
    experiments = [each.experiment_id for each in client.search_experiments()]
    return client.search_runs(experiments, f"tags.study = '{study}'")


def test_size_study_on_the_users_file_leaves_model_and_aliases_alone(project):
    (project / "pairs.tsv").write_text("".join(f"{en}\t{es}\n" for en, es in generate(1500, 1)))
    (project / "tiny.yaml").write_text(TINY)
    done = attnmt(project, "run", "--preset", "tiny.yaml", "-S", "corpus.source=pairs.tsv")
    assert done.returncode == 0, done.stderr
    files = [*(project / "models/model").iterdir(), project / "dvc.lock"]
    before = [file.read_bytes() for file in files]

    folder, table = run_study(
        project, "size", "--preset", "tiny.yaml", "-S", "studies.sizes=[300,null]"
    )
    assert table["pairs"][0] == 300 < table["pairs"][1]
    assert (folder / "bleu_by_size.png").is_file()
    report = (folder / "report.md").read_text()
    assert "| Mañana no trabajo |" in report and "sets differ" not in report
    assert len(runs_of(project, folder.name)) == 2

    assert [file.read_bytes() for file in files] == before
    [model] = store(project).search_registered_models()
    assert {alias: int(version) for alias, version in model.aliases.items()} == {"champion": 1}
    assert len(store(project).search_model_versions()) == 1


def test_attention_study_with_two_jobs_as_a_projects_first_use(project):
    small = ["-S", "train.steps=20", "-S", "train.validations=1", "-Scorpus.synthetic_pairs=1500"]
    folder, table = run_study(project, "attention", "--preset", "demo", "--jobs", "2", *small)
    assert list(table["attention"]) == ["none", "dot", "additive", "transformer"]
    assert set(table["steps"]) == {20}
    assert {path.stem for path in folder.glob("*.png")} == {"attention", "bleu_by_length"}

    runs = runs_of(project, folder.name)
    assert {run.data.params["model.attention"] for run in runs} == {
        *table["attention"][:3],
        "multi_head",
    }
    assert len({run.data.tags["mlflow.parentRunId"] for run in runs}) == 1
    assert not store(project).search_registered_models()
    assert not (project / "models/model").exists()


def test_any_setting_over_seeds(project):
    (project / "tiny.yaml").write_text(TINY)
    corpus = ["-S", "corpus.source=synthetic", "-S", "corpus.synthetic_pairs=600"]
    assert attnmt(project, "run", "--preset", "tiny.yaml", *corpus, "--no-run").returncode == 0
    folder, table = run_study(project, "--vary", "model.width=16,48", "--seeds", "2", "--jobs", "2")
    assert table[["model.width", "seed"]].to_numpy().tolist() == [
        [16, 1],
        [16, 2],
        [48, 1],
        [48, 2],
    ]
    assert table["parameters"][0] == table["parameters"][1] < table["parameters"][2]
    assert set(table["steps"]) == {20} and table["chrF"].is_unique
    means = pd.read_csv(folder / "means.csv")
    assert means["test chrF mean"][1] == pytest.approx(table["chrF"][2:].mean())
    assert len(runs_of(project, folder.name)) == 4
    assert not store(project).search_registered_models()


def test_a_failed_experiment_ends_the_study_with_its_cause(project):
    done = attnmt(project, "study", "size", "-S", "corpus.source=missing.tsv")
    assert done.returncode == 1
    assert "missing.tsv" in done.stderr and "Traceback" not in done.stderr
    assert "2 of 4" not in done.stderr
