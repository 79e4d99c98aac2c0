"""LibreTranslate's API, as its clients use it."""

from urllib.error import HTTPError

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from libretranslatepy import LibreTranslateAPI

FORM = {"content-type": "application/x-www-form-urlencoded"}
LANGUAGES = {"source": "es", "target": "en"}
ACCENTED = "¿El niño está aquí?"


def test_libretranslatepy(client, translator):
    api = LibreTranslateAPI(client.url)
    assert api.translate(ACCENTED, "es", "en") == translator.translate(ACCENTED)
    assert api.languages() == [
        {"code": "es", "name": "Spanish", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": []},
    ]
    assert api.detect("We need the red car.")[0]["language"] == "en"
    with pytest.raises(HTTPError, match="400"):
        api.translate("Hello.", "en", "es")


def test_every_way_to_send_a_text_gives_the_same(client, translator):
    fields = {"q": ACCENTED, **LANGUAGES}
    replies = [
        client.post("/translate", json=fields),
        client.post("/translate", data=fields),
        client.post("/translate", params=fields),
        client.post("/translate", files={name: (None, value) for name, value in fields.items()}),
        # As `curl -d` sends it: nothing escaped.
        client.post("/translate", content=f"q={ACCENTED}&source=es&target=en", headers=FORM),
        client.ask(ACCENTED, format="", alternatives=None, api_key="unneeded", unknown=1),
        client.ask(ACCENTED, source="es-MX", target="EN"),
    ]
    expected = {"translatedText": translator.translate(ACCENTED)}
    assert [reply.json() for reply in replies] == [expected] * len(replies)


def test_a_list_gives_a_list(client, translator, sentences):
    texts = [sentences[0], "", f"{sentences[1]}\n\n{sentences[2]}"]
    expected = {"translatedText": translator.translate(texts)}
    assert client.ask(texts).json() == expected
    assert client.post("/translate", data={"q": texts, **LANGUAGES}).json() == expected
    assert client.ask(texts[:1]).json() == {"translatedText": expected["translatedText"][:1]}


def test_alternatives_differ_and_leave_the_translation_alone(client, translator, sentences):
    reply = client.ask(sentences[:8], alternatives=3).json()
    assert reply["translatedText"] == translator.translate(sentences[:8])
    for best, others in zip(reply["translatedText"], reply["alternatives"], strict=True):
        assert 1 <= len(others) <= 3
        assert len({best, *others}) == len(others) + 1
    single = client.post("/translate", data={"q": sentences[0], "alternatives": "3", **LANGUAGES})
    assert single.json()["alternatives"] == reply["alternatives"][0]


def test_html_keeps_its_tags(client, translator, sentences):
    page = '<p class="a">{}</p>\n<p>{}<br></p>'
    reply = client.ask([page.format(*sentences[:2]), "<hr>"], format="html").json()
    assert reply["translatedText"] == [page.format(*translator.translate(sentences[:2])), "<hr>"]


@pytest.mark.parametrize("source", ["es", "auto"])
def test_an_impossible_character_reference_is_no_crash(client, source):
    reply = client.ask(f"<p>Hola &#{'1' * 5000};</p>", format="html", source=source)
    assert reply.status_code == 200


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"q": ""}, "Invalid request: missing q parameter"),
        ({"q": []}, "Invalid request: missing q parameter"),
        ({"source": None}, "Invalid request: missing source parameter"),
        ({"q": 7}, "q parameter"),
        ({"q": ["Hola.", ["Hola."]]}, "q parameter"),
        ({"alternatives": "many"}, "alternatives parameter"),
        ({"alternatives": 11}, "less than or equal to 10"),
        ({"format": "pdf"}, "format parameter"),
        ({"target": "fr"}, "es to fr is not supported: this server translates es to en"),
        ({"source": "no such ¿language?"}, "is not supported"),
    ],
)
def test_a_bad_field_is_named(client, fields, message):
    reply = client.ask(**{"q": "Hola.", **fields})
    assert reply.status_code == 400
    assert list(reply.json()) == ["error"]
    assert message in reply.json()["error"]


@pytest.mark.parametrize(
    ("kind", "body", "status", "message"),
    [
        ("application/json", b'{"q": ', 400, "cannot read the body"),
        ("application/json", b'["Hola."]', 400, "expected an object"),
        ("application/json", b"[" * 100_000, 400, "recursion limit"),
        ("application/json", b'{"q": "\\ud800"}', 400, "cannot read the body"),
        ("application/json", b'{"q": "Ma\xf1ana"}', 400, "not in UTF-8"),
        (FORM["content-type"], b"q=Ma%F1ana&source=es&target=en", 400, "not in UTF-8"),
        (FORM["content-type"], b'{"q": "Hola."}', 400, "Content-Type: application/json"),
        ("multipart/form-data", b"", 400, "boundary"),
        ("multipart/form-data; boundary=x", b"nonsense", 400, "cannot read the body"),
        ("text/plain", b"Hola.", 415, "application/json"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_body_is_explained(client, kind, body, status, message):
    reply = client.post("/translate", content=body, headers={"content-type": kind})
    assert reply.status_code == status
    assert message in reply.json()["error"]


def test_unknown_routes_have_the_error_shape(client):
    assert client.get("/translate").json() == {"error": "Method Not Allowed"}
    assert client.post("/suggest").json() == {"error": "Not Found"}


@given(text=st.text(min_size=1, max_size=30))
def test_any_text_is_translated_as_python_would(client, translator, text):
    assert client.ask(text).json()["translatedText"] == translator.translate(text)


def test_explain_gives_scores_and_attention(client, translator, sentences):
    reply = client.ask(sentences[0], "/explain", alternatives=2).json()
    [[expected, *_]] = translator.details(sentences[:1], nbest=3, attention=True)
    best = reply["translations"][0]
    assert (best["text"], best["score"]) == (expected.text, pytest.approx(expected.score))
    assert best["attention"]["source"] == expected.attention.source
    assert np.allclose(best["attention"]["weights"], expected.attention.weights, atol=1e-3)


@given(data=st.data())
def test_the_parts_of_a_text_join_to_its_translation(client, translator, sentences, data):
    odd = ["\n\n", " ", "\n- ", "<b>", "</b>", "`x`", "We don't need the red car. ", "。", "1.500"]
    pieces = st.sampled_from([f"{x} " for x in sentences[:5]] + odd) | st.text(max_size=4)
    text = "".join(data.draw(st.lists(pieces, max_size=8))) or " "
    parts = client.ask(text, "/sentences").json()["parts"]
    assert "".join(part["text"] for part in parts) == translator.translate(text)
    for index, part in enumerate(part for part in parts if part["source"]):
        explained = client.ask(text, "/explain", sentence=index).json()
        assert explained["translations"][0]["text"] == part["text"]


def test_one_sentence_of_a_long_text_is_explained(client, sentences):
    text = " ".join(sentences * 2)
    assert "sentence parameter" in client.ask(text, "/explain").json()["error"]
    parts = client.ask(text, "/sentences").json()["parts"]
    assert [part["source"] for part in parts if part["source"]] == sentences * 2
    picked = client.ask(text, "/explain", sentence=70, alternatives=2).json()
    assert picked == client.ask((sentences * 2)[70], "/explain", alternatives=2).json()
    assert "there is no sentence 500" in client.ask(text, "/explain", sentence=500).json()["error"]


def test_the_settings_that_clients_ask_for(client):
    settings = client.get("/frontend/settings").json()
    assert settings["language"] == {
        "source": {"code": "es", "name": "Spanish"},
        "target": {"code": "en", "name": "English"},
    }
    assert (settings["keyRequired"], settings["suggestions"]) == (False, False)
    assert client.ask(" " * settings["charLimit"]).status_code == 200
    assert client.ask(" " * (settings["charLimit"] + 1)).status_code == 400


def test_health_and_replies_name_the_model(client, translator):
    health = client.get("/health").json()
    assert (health["status"], health["id"]) == ("ok", translator.bundle.id)
    assert health["model"] == client.ask("Hola.").headers["X-Model"] == translator.bundle.id[:12]


def test_openapi_describes_every_route(client):
    paths = client.get("/openapi.json").json()["paths"]
    posts = {"/translate", "/translate_file", "/detect", "/sentences", "/explain"}
    gets = {"/languages", "/frontend/settings", "/health", "/download_file/{token}/{name}"}
    assert set(paths) == posts | gets
    assert all(paths[path]["post"]["security"] for path in posts)
    body = paths["/translate"]["post"]["requestBody"]["content"]["application/json"]
    assert set(body["schema"]["required"]) == {"q", "source", "target"}


def test_a_cut_translation_carries_a_warning(client, sentences, request):
    assert "warning" not in client.ask(sentences[0]).json()
    request.getfixturevalue("short_limit")
    assert "length limit" in client.ask(sentences[0]).json()["warning"]


def test_doubts_come_with_each_text(client, sentences):
    reply = client.ask([sentences[0], "We don't need the red car."]).json()
    assert reply["doubts"] == [[], ["already_translated"]]
