"""Hosted services and a separate registry. A plug-in of the tests' own stands in for a service."""

import shutil

import pytest

from attnmt import Translator, UserError
from attnmt.cli import main
from attnmt.tracking.store import is_remote, open_store

SERVICES = ["azureml://workspace.invalid/v1", "arn:aws:sagemaker:region:1:mlflow-tracking-server/a"]


@pytest.mark.parametrize(
    "uri", [*SERVICES, "databricks", "databricks://profile", "databricks-uc", "uc:http://host"]
)
def test_a_service_is_not_taken_for_a_local_store(uri):
    assert is_remote(uri)


@pytest.mark.parametrize("uri", ["sqlite:///a.db", "postgresql+psycopg2://db", "file:///a", "runs"])
def test_a_database_or_a_folder_is_no_server(uri):
    assert not is_remote(uri)


@pytest.fixture
def service(tmp_path, empty_database, monkeypatch):
    """Serve a URI's scheme from a folder, by MLflow's interface for plug-ins."""
    from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore as Registry
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore as Tracking
    from mlflow.tracking._model_registry.utils import _get_store_registry
    from mlflow.tracking._tracking_service.utils import _tracking_store_registry

    files = tmp_path / "service"
    database = f"sqlite:///{shutil.copy(empty_database, tmp_path / 'service.db')}"

    def install(uri):
        for plug_ins, build in [
            (_tracking_store_registry, lambda store_uri, **_: Tracking(database, files.as_uri())),
            (_get_store_registry(), lambda store_uri, **_: Registry(database)),
        ]:
            monkeypatch.setitem(plug_ins._registry, uri.partition(":")[0], build)
        return files

    return install


def test_a_service_keeps_the_runs_and_places_their_files(
    service, root, train, register, monkeypatch, capsys
):
    (root / "mlflow.db").unlink()
    files = service(uri := SERVICES[0])
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Shared/translation")
    train()
    register()
    main(["ui"])
    printed = capsys.readouterr().out
    assert f"the experiment /Shared/translation in the UI of {uri}" in printed
    assert "127.0.0.1" not in printed
    assert list(files.glob("*/*/artifacts/*/MLmodel"))
    assert not (root / "mlflow.db").exists() and not (root / "mlruns/attnmt").exists()
    assert Translator("@champion").translate("Ana vive en Lima.") == "Ana lives in Lima."


def test_a_service_without_its_plug_in_is_named(root, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "unheard-of://ann:secret@workspace.invalid")
    with pytest.raises(UserError, match="unheard-of://workspace.invalid .* plug-in"), open_store():
        pass


def test_versions_go_to_the_registry_that_is_named(
    service, root, train, register, tmp_path, monkeypatch
):
    service(uri := SERVICES[1])
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", uri)
    train()
    register()
    monkeypatch.chdir(tmp_path)
    translator = Translator("models:/attnmt-es-en@champion")
    assert translator.translate("Ana vive en Lima.") == "Ana lives in Lima."

    monkeypatch.chdir(root)
    monkeypatch.delenv("MLFLOW_REGISTRY_URI")
    with open_store() as own:
        assert len(own.client.search_runs([own.experiment_id()])) == 1
        assert not own.client.search_registered_models()


def test_a_relative_registry_starts_from_the_projects_root(root, empty_database, monkeypatch):
    shutil.copy(empty_database, root / "models.db")
    (root / "sub").mkdir()
    monkeypatch.chdir(root / "sub")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "sqlite:///models.db")
    with open_store() as store:
        store.client.create_registered_model("kept")
    assert b"kept" in (root / "models.db").read_bytes() and not list((root / "sub").iterdir())
