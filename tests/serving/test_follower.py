"""Following an alias in a real MLflow registry."""

import os
import shutil
from types import SimpleNamespace

import pytest

from attnmt.cli import main
from attnmt.serving import follower as following
from attnmt.serving.follower import Follower
from attnmt.tracking.registry import MODEL_FOLDER
from attnmt.tracking.store import open_store

NAME, REVERSE = "attnmt-es-en", "attnmt-en-es"


@pytest.fixture(scope="module")
def registered(tmp_path_factory, tiny_model, reverse_model):
    """Versions 1 and 2 of the tiny model, and a version 3 whose files are cut short.

    Another name has versions 1 and 2 of the reverse direction.
    """
    root = tmp_path_factory.mktemp("registry")
    (root / "params.yaml").write_text("")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        with open_store(create=True) as store:
            store.client.create_registered_model(REVERSE)
            shutil.copytree(reverse_model, root / "reverse" / MODEL_FOLDER)
            source = (root / "reverse").as_uri()
            for _ in range(2):
                store.client.create_model_version(REVERSE, source, tags={"model_id": "reverse"})
            store.client.create_registered_model(NAME)
            for number in "123":
                folder = shutil.copytree(tiny_model, root / f"version-{number}" / MODEL_FOLDER)
                source = (root / f"version-{number}").as_uri()
                store.client.create_model_version(NAME, source, tags={"model_id": number})
    for weights in folder.glob("*.safetensors"):
        os.truncate(weights, 100)
    return SimpleNamespace(root=root, client=store.client)


@pytest.fixture
def promote(registered, monkeypatch):
    """Move @champion as the MLflow UI does."""
    monkeypatch.chdir(registered.root)

    def promote(version):
        registered.client.set_registered_model_alias(NAME, "champion", str(version))

    promote(1)
    return promote


@pytest.fixture
def follower(promote):
    return Follower("@champion")


@pytest.fixture
def poll(follower, serve):
    """Check the registry once, and give /health, having seen that this version translates."""
    client = serve(follower)

    def poll():
        follower.check()
        health, reply = client.get("/health").json(), client.ask("Hola.")
        assert (reply.status_code, reply.headers["X-Model"]) == (200, health["model"])
        return health["model"], health["status"], health["problem"]

    return poll


def test_it_follows_the_alias_there_and_back(promote, poll):
    for version in (1, 2, 1):
        promote(version)
        assert poll() == (f"{NAME}/{version}", "ok", None)


def test_each_of_two_models_follows_its_own_alias(promote, follower, registered, serve):
    registered.client.set_registered_model_alias(REVERSE, "champion", "1")
    client = serve(Follower(f"models:/{REVERSE}@champion"), follower)

    def answering():
        for each in client.followers:
            each.check()
        replies = client.ask("Hola."), client.ask("Hello.", source="en", target="es")
        return [reply.headers["X-Model"] for reply in replies]

    assert answering() == [f"{NAME}/1", f"{REVERSE}/1"]
    promote(2)
    assert answering() == [f"{NAME}/2", f"{REVERSE}/1"]
    registered.client.set_registered_model_alias(REVERSE, "champion", "2")
    promote(3)
    assert answering() == [f"{NAME}/2", f"{REVERSE}/2"]
    health = client.get("/health").json()
    assert (health["status"], health["model"]) == ("stale", f"{NAME}/2")
    assert [model["status"] for model in health["models"]] == ["ok", "stale"]


def test_a_version_that_does_not_load_leaves_the_old_one(promote, poll, caplog):
    promote(3)
    assert poll() == poll() == (f"{NAME}/1", "stale", "version 3 does not load")
    [warning] = caplog.messages
    assert ".safetensors" in warning and f"still serving {NAME}/1" in warning
    promote(2)
    assert poll() == (f"{NAME}/2", "ok", None)


def test_a_failed_load_is_tried_again(promote, poll, registered, monkeypatch):
    monkeypatch.setattr(following, "RETRY_SECONDS", 0)
    files = registered.root / "version-2"
    away = files.rename(files.with_name("away"))
    promote(2)
    assert poll()[:2] == (f"{NAME}/1", "stale")
    away.rename(files)
    assert poll() == (f"{NAME}/2", "ok", None)


def test_a_registry_that_is_down_leaves_the_old_one(promote, poll, registered):
    promote(2)
    database = registered.root / "mlflow.db"
    away = database.rename(database.with_name("away.db"))
    problem = f"cannot read models:/{NAME}@champion from the registry"
    assert poll() == (f"{NAME}/1", "stale", problem)
    away.rename(database)
    assert poll() == (f"{NAME}/2", "ok", None)


def test_a_registry_that_hangs_counts_as_down(follower, monkeypatch):
    monkeypatch.setattr(following, "SILENCE_SECONDS", -1)
    assert follower.problem == "still waiting for the registry"


def test_another_name_in_params_does_not_redirect_the_server(poll, registered):
    params = registered.root / "params.yaml"
    params.write_text("register: {name: another}")
    state = poll()
    params.write_text("")
    assert state == (f"{NAME}/1", "ok", None)


def test_a_version_number_stays(promote):
    follower = Follower("2")
    assert (follower.served.label, follower.alias) == (f"{NAME}/2", None)


def test_nothing_to_serve_is_explained(promote):
    with pytest.raises(SystemExit, match="has no @challenger"):
        main(["serve", "--port", "0", "--model", "@challenger"])
