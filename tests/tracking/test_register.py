import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from attnmt.cli import main
from attnmt.errors import UserError
from attnmt.evaluation import system
from attnmt.params import Params
from attnmt.stages.register import register_model
from attnmt.tracking import registry
from attnmt.tracking.registry import Version, fetch, resolve
from attnmt.tracking.results import lineage_tags
from attnmt.tracking.store import open_store

NAME = "attnmt-es-en"


def test_the_first_version_is_champion_and_its_run_complete(
    train, register, store, bundle, all_runs
):
    train()
    printed = register()
    assert "BLEU 51.2 ± 1.5" in printed and f"models:/{NAME}/1 @champion" in printed
    [run] = all_runs()
    assert f"runs/{run.info.run_id}?workflowType=machine_learning" in printed
    assert run.info.status == "FINISHED"
    assert run.data.metrics["test_bleu"] == 51.25 and "train_loss" in run.data.metrics
    assert {"model.cell", "corpus.source", "clean.seed"} <= set(run.data.params)
    inputs = store.client.get_run(run.info.run_id).inputs.dataset_inputs
    assert {each.dataset.name: each.dataset.digest for each in inputs} == {
        split: facts["sha256"][:32] for split, facts in bundle.data.items()
    }
    card = store.client.get_model_version(NAME, "1").description
    for fact in ("Spanish (es) to English (en)", "CC BY", "bleu|version:2", "limits", bundle.id):
        assert fact in card

    before = store.database.read_bytes()
    store.database.touch()
    assert register() == printed
    assert store.database.read_bytes() == before


def test_with_nothing_to_do_mlflow_is_not_imported(train, register, store):
    train()
    printed = register()
    code = (
        "import sys; from attnmt.params import load_params; p = load_params();"
        "from attnmt.stages.register import register_model;"
        "register_model(p.corpus, p.clean, p.decode, p.registry);"
        "assert 'mlflow' not in sys.modules"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == printed

    store.client.delete_model_version(NAME, "1")
    assert f"{NAME}/2" in register()


def test_a_new_beam_is_a_challenger(train, register, store):
    train()
    register()
    assert "/2 @challenger" in register(decode={"beam": 2})
    assert registry.aliases(store, NAME) == {"champion": 1, "challenger": 2}
    assert '"beam":2' in (fetch("@challenger") / "decoding.json").read_text()
    for ref in (
        2,
        "2",
        f"models:/{NAME}/2",
        f"models:/{NAME}/latest",
        f"models:/{NAME}@challenger",
    ):
        assert resolve(ref) == Version(NAME, 2)
    for ref, cause in {
        "3": "no version 3",
        "@best": "no @best",
        "models/typo": "no model at models/typo",
        "models:/other@champion": "no model named other",
        "models:/a'b/1": "no model at",
    }.items():
        with pytest.raises(UserError, match=cause):
            resolve(ref)


def test_a_lost_store_is_restored_without_a_champion(
    train, register, project, bundle, empty_database, all_runs
):
    train()
    register()
    shutil.rmtree("mlruns")
    shutil.copy(empty_database, project)
    assert "restored, not trained here" in register(register={"auto_promote": True})
    with open_store() as store:
        assert registry.aliases(store, NAME) == {"challenger": 1}
        [run] = all_runs()
        history = store.client.get_metric_history(run.info.run_id, "train_loss")
    assert (run.info.status, len(history)) == ("FINISHED", len(bundle.history()))


def test_a_model_trained_while_the_store_was_down_is_still_new(train, register, project, store):
    saved = store.database.read_bytes()
    store.database.write_bytes(b"broken" * 100)
    train()
    with pytest.raises(UserError, match="not a database\nThe model and its scores are kept"):
        register()
    store.database.write_bytes(saved)
    assert "/1 @champion" in register()


def test_a_moved_project_keeps_its_artifacts(train, register, project, monkeypatch):
    train()
    register()
    moved = project.rename(project.with_name("moved"))
    monkeypatch.chdir(moved)
    assert fetch("@champion").is_relative_to(moved)
    assert not project.exists()


def test_lost_artifacts_come_back(train, register):
    train()
    register()
    shutil.rmtree("mlruns/attnmt")
    with pytest.raises(UserError, match="files of .* are missing"):
        fetch("@champion")
    register()
    assert fetch("@champion").is_dir()


def test_a_damaged_model_is_not_registered(register, project, store, all_runs):
    largest = max((project / "models/model").iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:100])
    with pytest.raises(UserError, match=largest.name):
        register()
    assert not all_runs() and not registry.registered_models(store)


def test_a_study_registers_nothing(train, register, store, all_runs, monkeypatch):
    monkeypatch.setenv("ATTNMT_STUDY", "attention")
    train()
    register()
    assert not registry.registered_models(store)
    assert [run.data.metrics["test_bleu"] for run in all_runs() if "study" in run.data.tags] == [
        51.25
    ]


def test_lineage_holds_uncommitted_work_and_the_parent_is_found_by_content(
    register, store, bundle, all_runs
):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "dvc.yaml"], ["commit", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    Path("pipeline").mkdir()
    Path("pipeline/new.py").write_text("import mylib\n")
    Path("mylib.py").write_text("EDITED = True\n")
    Path("pipeline/keys.py").write_text("KEY = 1\n")
    Path(".gitignore").write_text("keys.py\n")
    Path("dvc.lock").write_text("# was https://ann:hunter2@host/a.zip\n")
    register(corpus={"own_licence": "`<img src=x>` [a](b)"})

    entry = store.client.get_model_version(NAME, "1")
    assert len(entry.tags["git.commit"]) == 40 and entry.tags["git.dirty"] == "True"
    assert "'<img src=x>' [a](b)`" in entry.description
    with tarfile.open(fetch(1).parents[1] / "lineage.tar.gz") as archive:
        assert archive.extractfile("mylib.py").read() == b"EDITED = True\n"
        assert archive.extractfile("dvc.lock").read() == b"# was https://host/a.zip\n"
        assert "src/attnmt/decoding/beam.py" in archive.getnames()
        assert "pipeline/keys.py" not in archive.getnames()

    child = SimpleNamespace(parent={"ref": "@challenger", "id": bundle.id}, data={})
    tags = lineage_tags(store, child)
    assert tags["parent.version"] == f"models:/{NAME}/1"
    assert tags["parent.run_id"] == all_runs()[0].info.run_id


def test_a_licence_stated_later_reaches_the_card(train, register, store):
    train()
    register(corpus={"source": "mine.tsv"})
    assert "not stated" in store.client.get_model_version(NAME, "1").description
    assert "/1 @champion" in register(corpus={"source": "mine.tsv", "own_licence": "CC0"})
    assert "Licence: `CC0`" in store.client.get_model_version(NAME, "1").description


def test_new_decode_settings_do_not_crown_a_restored_model(register, store):
    register()
    register(decode={"beam": 2}, register={"auto_promote": True})
    assert registry.aliases(store, NAME) == {"challenger": 2}


def test_other_translating_code_is_another_version(train, register, project, store, monkeypatch):
    train()
    register()
    card = store.client.get_model_version(NAME, "1").description
    monkeypatch.setattr(system, "fingerprint", lambda module: {module: "edited"})
    params = Params()
    with pytest.raises(UserError, match="not those of this model.*run the stage `evaluate`"):
        register_model(params.corpus, params.clean, params.decode, params.registry)

    scores = project / "reports/scores.json"
    scores.write_text(scores.read_text().replace("51.25", "12.5"))
    assert "/2 @challenger" in register()
    first, second = (store.client.get_model_version(NAME, number) for number in "12")
    assert (first.description, first.tags["test_bleu"]) == (card, "51.25")
    assert second.tags["test_bleu"] == "12.5" and second.run_id != first.run_id


def test_a_read_only_copy_lists_and_opens_its_models(train, register, project, monkeypatch, capsys):
    train()
    register()
    moved = project.rename(project.with_name("archive"))
    monkeypatch.chdir(moved)
    shutil.rmtree("mlruns/.attnmt")
    before = {file: file.stat().st_mtime_ns for file in moved.rglob("*")}
    # Permissions do not bind root, so the test checks that nothing is written.
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    main(["models"])
    assert "@champion" in capsys.readouterr().out
    assert fetch("@champion").is_relative_to(moved)
    assert {file: file.stat().st_mtime_ns for file in moved.rglob("*")} == before
