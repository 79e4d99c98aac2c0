import shutil
import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attnmt.common.credentials import redact
from attnmt.errors import UserError
from attnmt.tracking.store import open_store


@given(st.sampled_from(["https", "postgresql+psycopg2", "s3"]), st.text(min_size=1))
def test_no_password_survives_redaction(scheme, password):
    uri = f"{scheme}://ann:{quote(password)}@host:5000/db"
    assert redact(f"at {uri} now") == f"at {scheme}://host:5000/db now"


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("https://token@host/a", "https://host/a"),
        ("postgresql://ann:p@ss/word@host/db", "postgresql://host/db"),
        ("postgresql://host/db?password=pw&ssl=1", "postgresql://host/db?password=redacted&ssl=1"),
        ("https://host/a?keyid=1&x-auth=2", "https://host/a?keyid=redacted&x-auth=redacted"),
        ("https://host:80/a@b?keyword=1&design=2", "https://host:80/a@b?keyword=1&design=2"),
        ("https://h/a?authcode=1&key_1=2", "https://h/a?authcode=redacted&key_1=redacted"),
        ("https://host/a?author=ann", "https://host/a?author=ann"),
        ("models:/name@champion", "models:/name@champion"),
        ("https://host/data@v2/a.zip?download=1", "https://host/data@v2/a.zip?download=1"),
    ],
)
def test_redaction_takes_only_credentials(text, redacted):
    assert redact(text) == redacted


def test_reading_makes_no_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="no MLflow store"), open_store():
        pass
    assert not list(tmp_path.iterdir())


def test_a_damaged_database_is_named(root):
    (root / "mlflow.db").write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="mlflow.db.*not a database"), open_store():
        pass


def test_an_experiment_in_a_temporary_copy_uses_the_projects_store(root, tmp_path, monkeypatch):
    copy = tmp_path / "copy"
    copy.mkdir()
    (copy / "dvc.yaml").touch()
    monkeypatch.chdir(copy)
    monkeypatch.setenv("DVC_ROOT", str(root))
    with open_store(create=True) as store:
        run = store.client.create_run(store.experiment_id())
        store.client.log_text(run.info.run_id, "kept", "note.txt")
    assert [path.read_text() for path in root.glob("mlruns/**/note.txt")] == ["kept"]
    assert [path.name for path in copy.iterdir()] == ["dvc.yaml"]


def test_a_copied_project_writes_to_its_own_artifacts(root, store, tmp_path, monkeypatch):
    run_id = store.client.create_run(store.experiment_id()).info.run_id
    monkeypatch.chdir(shutil.copytree(root, tmp_path / "copy"))
    with open_store() as copy:
        assert copy.client.get_run(run_id).info.artifact_uri.startswith(
            (tmp_path / "copy").as_uri()
        )
    assert store.client.get_run(run_id).info.artifact_uri.startswith(root.as_uri())


@pytest.mark.slow
def test_jobs_can_make_the_store_at_once(root, all_runs):
    (root / "mlflow.db").unlink()
    code = (
        "from attnmt.tracking.store import open_store\n"
        "with open_store(create=True) as store: store.client.create_run(store.experiment_id())"
    )
    jobs = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert len(all_runs()) == 3


def test_a_servers_database_is_not_taken_for_a_moved_one(root, store):
    (root / "mlruns").mkdir(exist_ok=True)
    number = store.client.create_experiment("attnmt", artifact_location="mlflow-artifacts:/1")
    with open_store() as again:
        assert again.client.get_experiment(number).artifact_location == "mlflow-artifacts:/1"
