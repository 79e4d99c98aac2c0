"""Clients that leave, fall silent or never stop talking."""

import json
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from attnmt.serving import limits

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


def post(text):
    body = json.dumps({"q": text, "source": "es", "target": "en"}).encode()
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(65536):
            received += chunk
    return received


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def held(serve, tiny_model, monkeypatch):
    """A server that holds long texts until `release` is set. `begun` lists their first letters."""
    client = serve(tiny_model)
    client.begun, client.release = [], threading.Event()
    translator = client.followers[0].served.translator
    details = translator.details

    def holding(texts, *options):
        if len(texts[0]) > 10_000:
            client.begun += [text[0] for text in texts]
            assert client.release.wait(60)
            texts = [text[0] for text in texts]
        return details(texts, *options)

    monkeypatch.setattr(translator, "details", holding)
    yield client
    client.release.set()


def test_abandoned_requests_are_dropped_and_a_line_passes_them(held, translator, caplog):
    requests = held.server.server_state.tasks
    with ExitStack() as connections:
        for letter in "abcdef":
            connections.enter_context(held.connect()).sendall(post(letter.ljust(99_000)))
            wait_until(lambda: held.begun)
        wait_until(lambda: len(requests) == 6)
        assert held.ask("Hola.").json()["translatedText"] == translator.translate("Hola.")
    wait_until(lambda: not requests)
    held.release.set()
    assert held.ask("z".ljust(99_000)).status_code == 200
    assert held.begun == ["a", "z"]
    assert caplog.text == ""


def test_an_abandoned_file_is_not_translated_further(held, caplog):
    text = "\n".join(letter + "x" * 60_000 for letter in "abc")
    upload = held.build_request(
        "POST",
        "/translate_file",
        data={"source": "es", "target": "en"},
        files={"file": ("a.txt", text)},
    )
    head = "".join(f"{name}: {value}\r\n" for name, value in upload.headers.items())
    with held.connect() as connection:
        connection.sendall(f"POST /translate_file HTTP/1.1\r\n{head}\r\n".encode() + upload.read())
        wait_until(lambda: held.begun)
    wait_until(lambda: not held.server.server_state.tasks)
    held.release.set()
    assert held.ask("z".ljust(99_000)).status_code == 200
    assert held.begun == ["a", "z"]
    assert caplog.text == ""


@pytest.mark.parametrize("sent", [b"", b"\r\n", b"GET /health HTTP/1.1\r\nHost: loc"])
@pytest.mark.parametrize("before", [b"", HEALTH], ids=["at first", "after a reply"])
def test_a_connection_without_a_whole_request_is_closed(client, monkeypatch, before, sent):
    monkeypatch.setattr(limits, "IDLE_SECONDS" if before else "HEAD_SECONDS", 0.2)
    with client.connect() as connection:
        if before:
            connection.sendall(before)
            assert b" 200 " in connection.recv(65536)
        with suppress(ConnectionError):
            connection.sendall(sent)
        assert b"HTTP/" not in until_closed(connection)


def test_a_client_that_never_reads_is_dropped(serve, tiny_model, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.2)
    client = serve(tiny_model)
    script = HEALTH.replace(b"/health", b"/static-offline-docs/swagger-ui-bundle.js")
    with client.connect() as connection:
        connection.sendall(script * 30)
        assert b" 200 " in connection.recv(100)
        wait_until(lambda: not client.server.server_state.connections)


def test_a_slow_answer_is_not_idleness(held, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.05)
    with held.connect() as connection:
        connection.sendall(HEALTH + post("a".ljust(20_000)))
        wait_until(lambda: held.begun)
        time.sleep(0.2)
        held.release.set()
        assert until_closed(connection).count(b"HTTP/1.1 200 ") == 2


def test_at_the_limit_the_longest_idle_connection_makes_room(serve, tiny_model, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 5)
    monkeypatch.setattr(limits, "HEAD_SECONDS", 600)
    client = serve(tiny_model)
    with ExitStack() as stack:
        silent = [stack.enter_context(client.connect()) for _ in range(12)]
        assert client.get("/health").status_code == 200
        assert until_closed(silent[0]) == b""


def test_endless_headers_are_refused(client):
    with client.connect() as connection:
        connection.sendall(HEALTH[:-2] + b"Long: " + b"a" * limits.MAX_HEAD_BYTES)
        assert f"exceed {limits.MAX_HEAD_BYTES} bytes".encode() in until_closed(connection)
