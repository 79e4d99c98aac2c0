"""Detecting a text's language, and finding the model for it."""

from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attnmt.cli import main
from attnmt.serving.catalogue import Catalogue
from attnmt.serving.detection import Detector
from attnmt.serving.follower import Served
from attnmt.translator import Translator

SPANISH, ENGLISH = "Necesito la puerta barata.", "We need the cheap door."
FRENCH = "Nous avons besoin d'une nouvelle voiture pour partir en vacances avec les enfants."


@pytest.fixture(scope="module")
def both(start_server, tiny_model, reverse_model):
    with start_server(tiny_model, reverse_model) as client:
        yield client


def detect(client, q, **fields):
    [found] = client.post("/detect", json={"q": q, **fields}).json()
    return found["language"], found["confidence"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SPANISH, "es"),
        (ENGLISH, "en"),
        (ENGLISH.upper(), "en"),
        (FRENCH, "fr"),
        ("Сегодня на улице очень холодно, поэтому мы остались дома.", "ru"),
        (f"https://example.org/the/dog/is/in/the/house `we need the car` {SPANISH}", "es"),
        (f"{ENGLISH} " * 5 + f"{SPANISH} " * 200, "es"),
    ],
    ids=lambda value: value[:12],
)
def test_a_language_is_detected(client, text, language):
    found, confidence = detect(client, text)
    assert found == language
    assert 80 <= confidence <= 100


def test_markup_and_a_text_without_words_are_no_evidence(client):
    page = f'<p title="{ENGLISH}">{SPANISH}</p><script>{ENGLISH * 9}</script>'
    assert detect(client, page, format="html")[0] == "es"
    assert detect(client, "12:30 👍") == ("es", 0)


def test_a_language_that_fasttext_lacks_is_known_by_its_model():
    words = {"bzd": "ye' be' ie' tö shka̱ dör ù a̱ kë̀", "es": "yo tú él camina en la casa no es"}
    detector = Detector({code: Counter(text.split() * 50) for code, text in words.items()})
    texts = ["Ie' dör ù a̱ kë̀ tö", "Él no camina en la casa", FRENCH]
    assert [detector.detect([text])[0].language for text in texts] == ["bzd", "es", "fr"]


@given(texts=st.lists(st.text(max_size=40), min_size=1, max_size=3))
def test_any_text_gets_a_language(client, texts):
    for found in client.ask([SPANISH, *texts], source="auto").json()["detectedLanguage"]:
        assert found["language"] and 0 <= found["confidence"] <= 100


def test_auto_translates_the_source_language_and_keeps_the_target(client, translator):
    reply = client.ask(SPANISH, source="auto").json()
    assert reply["translatedText"] == translator.translate(SPANISH)
    assert reply["detectedLanguage"]["language"] == "es"
    for text in ("The waffles.", "Good morning"):
        assert translator.translate(text) != text
        reply = client.ask(text, source="auto").json()
        assert (reply["translatedText"], reply["doubts"]) == (text, ["already_translated"])
        assert reply["detectedLanguage"]["language"] == "en"


def test_auto_refuses_another_language_unless_it_is_one_text_among_others(client, translator):
    refusal = client.ask(FRENCH, source="auto")
    assert refusal.status_code == 400
    assert refusal.json()["error"].startswith("fr (detected) to en is not supported")

    reply = client.ask([FRENCH, SPANISH, ENGLISH], source="auto").json()
    assert reply["translatedText"] == [FRENCH, translator.translate(SPANISH), ENGLISH]
    assert [found["language"] for found in reply["detectedLanguage"]] == ["fr", "es", "en"]
    assert reply["doubts"] == [["unsupported_language"], [], ["already_translated"]]
    assert "not translated" in reply["warning"]


def test_a_short_text_goes_with_the_rest_of_its_list(client):
    for text, language in ((SPANISH, "es"), (ENGLISH, "en")):
        reply = client.ask([text, "Oslo"], source="auto").json()
        assert [found["language"] for found in reply["detectedLanguage"]] == [language] * 2


def test_two_models_each_answer_for_their_direction(both, translator, reverse_model):
    reverse = Translator(reverse_model)
    for text, source, target, model in (
        (SPANISH, "es", "en", translator),
        (ENGLISH, "en-GB", "spa", reverse),
        (SPANISH, "auto", "en", translator),
        (ENGLISH, "auto", "es", reverse),
    ):
        reply = both.ask(text, source=source, target=target)
        assert reply.json()["translatedText"] == model.translate(text)
        assert reply.headers["X-Model"] == model.bundle.id[:12]
    targets = {each["code"]: each["targets"] for each in both.get("/languages").json()}
    assert targets == {"es": ["en"], "en": ["es"]}


def test_the_command_takes_its_options(serve_command, tiny_model, reverse_model):
    models = ["--model", str(tiny_model), "--model", str(reverse_model)]
    client = serve_command(*models, "--keep-unsupported")
    directions = [model["directions"] for model in client.get("/health").json()["models"]]
    assert directions == [[["es", "en"]], [["en", "es"]]]
    assert client.ask(FRENCH, source="auto").json()["translatedText"] == FRENCH


def test_a_model_that_would_never_answer_is_refused(tiny_model):
    with pytest.raises(SystemExit, match="number 2 .* would never answer.* es to en too"):
        main(["serve", "--port", "0", "--model", str(tiny_model), "--model", str(tiny_model)])


def test_the_closest_code_wins():
    directions = [("en", "pt-BR"), ("en", "pt-PT"), ("en", "cmn")]
    translator = SimpleNamespace(bundle=SimpleNamespace(directions=directions))
    catalogue = Catalogue([Served(translator, None)])
    asked = ["pt_pt", "pt", "zh-Hans"]
    assert [catalogue.route("en-US", code).target for code in asked] == ["pt-PT", "pt-BR", "cmn"]
    assert catalogue.route("pt-BR", "en") is None
