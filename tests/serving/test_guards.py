"""The key, the limits, and what the command prints."""

import signal
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

from attnmt.cli import main
from attnmt.serving import limits
from attnmt.serving.access import KEY_VARIABLE, is_loopback, listen
from attnmt.serving.follower import Follower

KEY = "clave-señal-7"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_beyond_loopback_needs_a_key(host, monkeypatch, tiny_model):
    monkeypatch.setenv(KEY_VARIABLE, " ")
    monkeypatch.delattr("socket.create_server")  # Even if the guard broke, nothing would open.
    with pytest.raises(SystemExit, match=f"needs an API key: set {KEY_VARIABLE}"):
        main(["serve", "--model", str(tiny_model), "--host", host])


def test_loopback_is_known_by_address_or_as_localhost():
    assert all(map(is_loopback, ["127.0.0.1", "::1", "localhost"]))
    assert not is_loopback("localhost.invalid")


def test_a_taken_or_impossible_port_is_explained(tiny_model):
    with listen("127.0.0.1", 0, None) as taken:
        for port, message in ((taken.getsockname()[1], "already in use"), (70_000, "0 to 65535")):
            with pytest.raises(SystemExit, match=message):
                main(["serve", "--model", str(tiny_model), "--port", str(port)])


def test_the_key_guards_the_model(serve, tiny_model, translator, sentences):
    client = serve(tiny_model, key=KEY)
    for route in ("/translate", "/detect", "/sentences", "/explain"):
        for wrong in (None, "wrong", KEY[:-1], 7, [KEY]):
            reply = client.ask("Hola.", route, api_key=wrong)
            assert reply.status_code == 403
            assert "API key" in reply.json()["error"]
    translation = LibreTranslateAPI(client.url, KEY).translate(sentences[0], "es", "en")
    assert translation == translator.translate(sentences[0])
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(client.url).translate(sentences[0], "es", "en")
    assert client.get("/health").json()["api_key_required"]


def test_other_names_and_sites_are_served_only_with_a_key(serve, tiny_model):
    follower = Follower(str(tiny_model))
    headers = {"Host": "site.invalid", "Origin": "http://site.invalid", "Authorization": "Bearer k"}
    for key, status, origins in ((None, 403, None), ("k", 200, "*")):
        client = serve(follower, key=key)
        client.headers.update(headers)
        reply = client.ask("Hola.")
        assert reply.status_code == status
        assert reply.headers.get("Access-Control-Allow-Origin") == origins


@pytest.mark.parametrize("kind", ["application/json", "multipart/form-data; boundary=x"])
def test_a_large_body_is_refused_whether_or_not_it_declares_its_size(client, kind):
    body = b'--x\r\nContent-Disposition: form-data; name="q"\r\n\r\n' + b" " * limits.MAX_BODY_BYTES
    for content in (body, iter([body])):
        reply = client.post("/translate", content=content, headers={"content-type": kind})
        assert reply.status_code == 413
        assert str(limits.MAX_BODY_BYTES) in reply.json()["error"]


@pytest.mark.parametrize(
    ("route", "fits", "too_much", "limit"),
    [
        ("/translate", " " * limits.MAX_CHARACTERS, " ", limits.MAX_CHARACTERS),
        ("/translate", [" " * (limits.MAX_CHARACTERS // 2)] * 2, [" "], limits.MAX_CHARACTERS),
        ("/translate", [" "] * limits.MAX_TEXTS, [" "], limits.MAX_TEXTS),
        ("/detect", " " * limits.MAX_CHARACTERS, " ", limits.MAX_CHARACTERS),
        ("/sentences", " " * limits.MAX_CHARACTERS, " ", limits.MAX_CHARACTERS),
        ("/explain", " " * limits.MAX_EXPLAINED_CHARACTERS, " ", limits.MAX_EXPLAINED_CHARACTERS),
    ],
    ids=["text", "list", "count", "detect", "sentences", "explain"],
)
def test_text_limits(client, route, fits, too_much, limit):
    assert client.ask(fits, route).status_code == 200
    reply = client.ask(fits + too_much, route)
    assert reply.status_code == 400
    assert str(limit) in reply.json()["error"]


def test_the_command_stays_on_loopback_and_logs_no_text_or_key(serve_command, tiny_model):
    client = serve_command("--model", str(tiny_model), key=KEY)
    assert client.url.startswith("http://127.0.0.1:")
    fields = {"q": "Mi secreto.", "source": "es", "target": "en", "api_key": KEY}
    assert client.post("/translate", params=fields).status_code == 200
    assert client.post("/translate", json={**fields, "format": "secreto"}).status_code == 400
    assert client.post("/translate", json={**fields, "api_key": "secreto"}).status_code == 403

    client.process.send_signal(signal.SIGINT)
    assert client.process.stdout.read() == ""
    assert client.log.read_text() == "attnmt: interrupted\n"
