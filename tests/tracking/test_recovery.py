"""Losing mlflow.db, and opening what the release 0.1 stored."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from attnmt.cli import main
from attnmt.common.git import git_bytes
from attnmt.errors import UserError
from attnmt.tracking import recovery, registry
from attnmt.tracking.champion import Champion
from attnmt.tracking.overview import refresh_overview
from attnmt.tracking.promotion import roll_back
from attnmt.tracking.recovery import open_registry
from attnmt.tracking.registry import fetch
from attnmt.tracking.store import open_store

NAME = "attnmt-es-en"
BACKUP = Path("mlruns/.attnmt/mlflow.db.backup")


def contents():
    with open_registry() as store:
        versions = registry.versions(store, NAME).items()
        facts = {n: (e.run_id, e.source, e.tags["test_bleu"], e.description) for n, e in versions}
        return facts, registry.aliases(store, NAME)


def test_a_lost_database_comes_back_whole(
    train, register, project, empty_database, stub_pyfunc, capsys
):
    train()
    register()
    register(decode={"beam": 2})
    with open_store() as store:
        Champion(store, NAME).promote(2, "promoted")
    register(decode={"beam": 1})
    before = contents()

    store.database.unlink()
    assert "/3 @challenger" in register(decode={"beam": 1})
    assert contents() == before

    shutil.copy(empty_database, project)  # As MLflow makes one when it finds none.
    assert roll_back().version == 1
    assert "was lost, and is restored" in capsys.readouterr().err

    shutil.copy(empty_database, project)
    store.client.create_run("0")
    with pytest.raises(UserError, match="runs or models of its own. Rename it"):
        contents()


def test_without_its_backup_the_versions_come_back_from_their_files(
    train, register, report, project, empty_database, bundle, monkeypatch, capsys
):
    train()
    register()
    report("scores", bleu=12.5)
    register(decode={"beam": 1})
    versions, _ = contents()
    BACKUP.unlink()
    shutil.copy(empty_database, project)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(recovery, "_last_registered", Mock(side_effect=KeyboardInterrupt))
        contents()

    assert contents() == (versions, {"challenger": 2})
    assert "does not record which was the champion" in capsys.readouterr().err
    with open_store() as store:
        run = store.client.get_run(versions[1][0])
        curve = store.client.get_metric_history(run.info.run_id, "train_loss")
    assert (run.info.status, run.data.metrics["test_bleu"]) == ("FINISHED", 51.25)
    assert len(curve) == len(bundle.history())
    assert "/2 @challenger" in register(decode={"beam": 1})
    assert "lost with" in _refusal("promote")
    assert registry.aliases(store, NAME) == {"challenger": 2}
    main(["promote", "1", "--force", "--reason", "it was the champion"])
    assert contents() == (versions, {"champion": 1, "challenger": 2})


def _refusal(*arguments):
    with pytest.raises(SystemExit) as refusal:
        main(list(arguments))
    return str(refusal.value)


# Trains once, and registers three beam sizes, of which the second is promoted.
RELEASE_SESSION = """
import json, pathlib
from attnmt.bundle import Bundle
from attnmt.cli import main
from attnmt.tracking import runs
from pipeline.register import main as register

bundle = Bundle.open("models/model")
with runs.live_run(bundle.training_key, bundle.params, bundle.directions) as run:
    run.finish(bundle)
for beam in (1, 2, 3):
    pathlib.Path("params.yaml").write_text(json.dumps({"decode": {"beam": beam}}))
    scores = pathlib.Path("reports/scores.json")
    scores.write_text(json.dumps(json.loads(scores.read_text()) | {"bleu": 50.0 + beam}))
    register()
    if beam == 2:
        main(["promote", "--force", "--reason", "a trial"])
"""


@pytest.fixture
def released_store(project, tmp_path):
    """Has the release 0.1, from git's history, write the project's store."""
    if not (archive := git_bytes(Path(__file__).parents[2], "archive", "66b6d7f", check=False)):
        pytest.skip("needs this repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tmp_path / "release")
    path = os.pathsep.join(str(tmp_path / "release" / folder) for folder in ("src", ""))
    command = [sys.executable, "-c", RELEASE_SESSION]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": path})


@pytest.mark.slow
def test_the_releases_store_opens_whole(released_store, register, report, store, all_runs, capsys):
    [old] = all_runs()
    tags = {n: entry.tags for n, entry in registry.versions(store, NAME).items()}
    main(["models"])
    rows = [line.split()[1:7] for line in capsys.readouterr().out.splitlines()]
    assert rows[3][:5] == ["2", "@champion", "52.0", "70.5", "2"]
    refresh_overview(store)
    assert {n: entry.tags for n, entry in registry.versions(store, NAME).items()} == tags
    page = store.client.get_registered_model(NAME).description
    assert "version 2:** es→en, BLEU 52.0, beam 2" in page and "Reason: a trial" in page

    report("scores", bleu=9.0)
    assert "/4 @challenger" in register(decode={"beam": 3})
    kept = store.client.get_run(old.info.run_id).data
    assert (kept.metrics, kept.params) == (old.data.metrics, old.data.params)
    assert old.data.tags.keys() <= kept.tags.keys()

    assert "refused against version 2" in _refusal("promote", "3")
    main(["promote", "3", "--force", "--reason", "another"])
    assert [roll_back().version for _ in range(2)] == [2, 1]
    with tarfile.open(fetch(2).parents[1] / "lineage.tar.gz") as archive:
        assert json.load(archive.extractfile("params.yaml")) == {"decode": {"beam": 2}}


@pytest.mark.slow
def test_the_releases_versions_come_back_without_a_database(released_store, project):
    [run_id] = [folder.name for folder in (project / "mlruns/attnmt").iterdir()]
    (project / "mlflow.db").unlink()
    versions, aliases = contents()
    assert [(facts[0], facts[2]) for _, facts in sorted(versions.items())] == [
        (run_id, bleu) for bleu in ("51.0", "52.0", "53.0")
    ]
    assert versions[2][3].startswith("es→en, BLEU 52.0, beam 2\n\n### Model")
    assert aliases == {"challenger": 3}
    assert "lost with" in _refusal("promote")
    assert json.loads((fetch(1) / "decoding.json").read_text())["beam"] == 1
