"""Uploading a document, and downloading its translation."""

import time
from urllib.parse import unquote

import pytest

from attnmt.documents import SUFFIXES
from attnmt.serving import limits

SPANISH = "Él necesita la puerta pequeña."


def upload(client, content=SPANISH, name="notes.txt", headers=None, **fields):
    fields = {"source": "es", "target": "en", **fields}
    files = {"file": (name, content)}
    return client.post("/translate_file", data=fields, files=files, headers=headers)


def url_of(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["translatedFileUrl"]


@pytest.mark.parametrize("source", ["es", "auto"])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("notes.txt", "{0}\r\n\r\n{0}\r\n"),
        ("notes.md", "# {0}\n\n```\nwe need the car and the dog in the house\n```\n"),
        ("page.HTML", "<p>{0}</p><script>we_need(the, car)</script>"),
        ("film.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n{0}\n"),
    ],
)
def test_a_file_comes_back_in_its_format(client, translator, name, form, source):
    reply = upload(client, form.format(SPANISH), name, source=source)
    assert client.get(url_of(reply)).text == form.format(translator.translate(SPANISH))
    assert reply.headers["X-Model"] == translator.bundle.id[:12]
    if source == "auto":
        assert reply.json()["detectedLanguage"]["language"] == "es"


def test_a_file_may_hold_more_than_a_request(client, translator, sentences, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHARACTERS", 300)
    reply = upload(client, "\n".join([*sentences, "We don't need the red car."]))
    assert client.get(url_of(reply)).text.split("\n")[:-1] == translator.translate(sentences)
    assert reply.json()["doubts"]["already_translated"] == 1


def test_a_template_comes_back_as_a_catalogue(client):
    assert url_of(upload(client, 'msgid "Hola"\nmsgstr ""\n', "app.pot")).endswith("/app.en.po")


def test_another_encoding_is_named(client, translator):
    content = SPANISH.encode("cp1252")
    assert "with the encoding parameter" in upload(client, content).json()["error"]
    reply = upload(client, content, encoding="cp1252")
    assert client.get(url_of(reply)).text == translator.translate(SPANISH)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "tool.exe"}, ", ".join(SUFFIXES)),
        ({"name": "a.docx"}, "a.docx"),
        ({"name": "a.xlf", "content": "<xliff>\n<file>"}, "line 2"),
        ({"target": "fr"}, "es to fr is not supported"),
        ({"target": "fr", "source": "auto"}, "auto to fr is not supported"),
        ({"source": "auto", "content": "We need the car."}, "en (detected) to en is not supported"),
        ({"encoding": "no such"}, "unknown encoding"),
    ],
    ids=range(7),
)
def test_a_bad_upload_is_explained(client, options, message):
    reply = upload(client, **options)
    assert reply.status_code == 400
    assert message in reply.json()["error"]


def test_the_file_must_be_an_upload(client):
    assert "missing file parameter" in client.ask("", "/translate_file").json()["error"]
    for file in ("notes.txt", ["notes.txt", "Hola."]):
        assert "multipart" in client.ask("", "/translate_file", file=file).json()["error"]


def test_a_download_is_an_attachment_with_a_harmless_name(client):
    first, second = (url_of(upload(client, name="..\\../año <1>;?.html")) for _ in range(2))
    *_, token, name = first.split("/")
    assert (len(token), unquote(name)) == (32, "año _1___.en.html")
    assert token not in second
    headers = client.get(first).headers
    assert headers["Content-Disposition"] == f"attachment; filename*=utf-8''{name}"
    assert headers["Content-Security-Policy"] == "sandbox"
    assert client.get(first.replace(token, token[::-1])).status_code == 404


def test_the_address_is_the_one_that_a_proxy_was_asked_at(client):
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/mt/"}
    address = url_of(upload(client, headers=headers))
    assert address.startswith(f"{client.url.replace('http', 'https')}/mt/download_file/")


def test_uploading_takes_the_key_and_downloading_the_address(serve, tiny_model):
    client = serve(tiny_model, key="k")
    assert upload(client).status_code == 403
    assert client.get(url_of(upload(client, api_key="k"))).status_code == 200


@pytest.mark.parametrize(
    ("limit", "value", "status"),
    [
        ("MAX_UPLOAD_BYTES", 100, 413),
        ("MAX_FILE_CHARACTERS", 10, 400),
        ("MAX_FILES_UNDER_WAY", 0, 503),
    ],
)
def test_limits_of_an_upload(client, monkeypatch, limit, value, status):
    monkeypatch.setattr(limits, limit, value)
    reply = upload(client)
    assert reply.status_code == status
    assert str(value) in reply.json()["error"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_STORED_FILES", 2), ("MAX_STORED_BYTES", 2500)])
def test_only_fetched_files_give_way(serve, tiny_model, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    client, content = serve(tiny_model), "\n" * 1000
    waiting, fetched = url_of(upload(client, content)), url_of(upload(client, content))
    assert upload(client, content).status_code == 503
    assert client.get(fetched).text == client.get(fetched).text == content
    latest = url_of(upload(client, content))
    assert [client.get(x).status_code for x in (waiting, fetched, latest)] == [200, 404, 200]


def test_a_stored_file_expires(client, monkeypatch):
    monkeypatch.setattr(limits, "STORED_SECONDS", 0.01)
    address = url_of(upload(client))
    time.sleep(0.1)
    assert client.get(address).status_code == 404
