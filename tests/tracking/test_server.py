"""A team's store: a real `mlflow server` on PostgreSQL, which also serves the artifacts."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import requests

from attnmt import Translator, UserError
from attnmt.cli import main
from attnmt.tracking import registry, runs
from attnmt.tracking.store import open_store

pytestmark = pytest.mark.slow


@pytest.fixture
def postgres():
    """A database of our own, on a socket in a private folder. Yields its URI."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder)

        run("initdb", "-U", "team", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h '' -k {folder}")
        yield f"postgresql+psycopg2://team@/postgres?host={folder}"
        run("pg_ctl", "stop", "-m", "immediate")


def test_a_team_server_that_goes_away_and_comes_back(
    postgres, server, project, bundle, register, all_runs, tmp_path, monkeypatch, capsys
):
    artifacts = tmp_path / "artifacts"
    command = ["mlflow", "server", "--backend-store-uri", postgres, "--workers", "1"]
    command += ["--artifacts-destination", str(artifacts)]
    server.start(*command, cwd=tmp_path)
    (project / "mlflow.db").unlink()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url.replace("//", "//ann:hunter2@"))

    with runs.live_run(bundle.training_key, bundle.params, bundle.directions) as run:
        run.log(bundle.history()[0])
        while not any(each.data.metrics for each in all_runs()):
            run.join(0.2)
        server.stop()
        run.finish(bundle)
    with pytest.raises(UserError, match="refused") as failure:
        register()
    said = str(failure.value) + "".join(capsys.readouterr())
    assert "Training does not need it" in said

    server.start(*command, cwd=tmp_path)
    [broken] = all_runs()
    said += register(decode={"beam": 1, "temperature": 3.0})
    [run] = all_runs()
    assert (run.info.run_id, run.info.status) == (broken.info.run_id, "FINISHED")
    assert run.info.artifact_uri.startswith("mlflow-artifacts:")

    said += register() + register()
    for arguments in (["promote"], ["models"], ["ui"]):
        main(arguments)
    sentence = bundle.dev()[0].source
    expected = Translator(bundle.folder).translate(sentence)
    assert Translator("@champion").translate(sentence) == expected

    service = type(server)()
    try:
        service.start("attnmt", "serve")
        request = {"q": sentence, "source": "es", "target": "en"}
        reply = requests.post(f"{service.url}/translate", json=request, timeout=60)
        assert reply.json()["translatedText"] == expected
    finally:
        service.stop()

    main(["rollback"])
    with open_store() as store:
        assert registry.aliases(store, "attnmt-es-en") == {"champion": 1}
        said += str(registry.versions(store, "attnmt-es-en")) + str(all_runs())
    assert "hunter2" not in said + "".join(capsys.readouterr())
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if b"hunter2" in path.read_bytes()]
    assert not (project / "mlflow.db").exists()
