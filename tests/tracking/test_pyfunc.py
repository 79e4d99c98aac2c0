import pandas as pd
import pytest
import requests

from attnmt import Translator, UserError
from attnmt.tracking.registry import fetch

URI = "models:/attnmt-es-en@champion"


@pytest.fixture
def texts(bundle):
    return [pair.source for pair in bundle.dev()[:20]] + ["", "None", "Uno.\nDos 🦊."]


@pytest.fixture
def folder(train, register):
    """The champion's pyfunc."""
    train()
    register(decode={"beam": 2})
    return fetch("@champion").parents[1]


def test_it_translates_as_the_translator_does(folder, texts, store, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    model = mlflow.pyfunc.load_model(URI)
    expected = Translator("models/model", beam=2).translate(texts)
    assert model.predict(texts) == expected == Translator("@champion").translate(texts)
    assert model.predict(pd.DataFrame({"text": texts}), params={"to": "en"}) == expected
    assert model.predict([]) == []
    with pytest.raises(mlflow.MlflowException, match="Expected type str"):
        model.predict(["Hola.", None])
    with pytest.raises(UserError, match="fr"):
        model.predict(texts, params={"to": "fr"})

    requirements = (folder / "requirements.txt").read_text()
    assert not any(word in requirements for word in ("attnmt", "torch", "+"))
    assert not list(folder.rglob("*.pkl"))


@pytest.mark.slow
def test_mlflow_serves_it(folder, texts, server):
    server.start("mlflow", "models", "serve", "-m", URI, "--env-manager", "local")
    reply = requests.post(f"{server.url}/invocations", json={"inputs": texts}, timeout=60)
    assert reply.json() == {"predictions": Translator("@champion").translate(texts)}
