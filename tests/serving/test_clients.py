"""The requests that Weblate, Mastodon and Discourse send, and what each reads from the replies.

They follow weblate/machinery/libretranslate.py and base.py, Mastodon's
translation_service/libre_translate.rb, and discourse-translator's provider/libre_translate.rb.
"""

import pytest

KEY = "a key"
SPANISH = "Necesito la puerta barata."


@pytest.fixture(scope="module", params=["", KEY], ids=["open", "with a key"])
def server(request, start_server, tiny_model):
    with start_server(tiny_model, key=request.param or None) as client:
        client.key = request.param
        yield client


def weblate(client, texts, source, target, key=""):
    fields = {"api_key": key, "q": texts, "source": source, "target": target}
    return client.post("/translate", json=fields)


def test_weblate_gets_suggestions(server, translator):
    assert [language["code"] for language in server.get("/languages").json()] == ["es", "en"]
    texts = [SPANISH, "Necesito %(count)d perros.", "Vendo <b>{name}</b>.\n"]
    translations = weblate(server, texts, "es", "en", server.key).json()["translatedText"]
    assert translations == translator.translate(texts)
    assert "%(count)d" in translations[1]
    assert "{name}" in translations[2] and translations[2].endswith("\n")
    # Version 4 sends one text in a form.
    fields = {"api_key": server.key, "q": SPANISH, "source": "es", "target": "en"}
    assert server.post("/translate", data=fields).json()["translatedText"] == translations[0]


def test_weblates_check_of_its_settings_takes_keep_unsupported(client, serve, tiny_model):
    """It asks for English to German, whatever languages the server has."""
    assert weblate(client, ["test"], "en", "de").status_code == 400
    lenient = serve(tiny_model, keep_unsupported=True)
    reply = weblate(lenient, ["test"], "en", "de").raise_for_status().json()
    assert reply["translatedText"] == ["test"]
    assert "not translated" in reply["warning"]


@pytest.mark.parametrize("source", ["es", "auto"])
def test_mastodon_translates_a_post_with_its_warning_and_poll(server, translator, source):
    languages = server.get("/languages", headers={"Content-Type": "application/json"}).json()
    assert {each["code"]: each["targets"] for each in languages} == {"es": ["en"], "en": []}

    mention = (
        '<span class="h-card" translate="no"><a href="https://social.example/@gato" '
        'class="u-url mention">@<span>gato</span></a></span>'
    )
    link = (
        '<a href="https://example.org/la-casa" target="_blank" rel="nofollow noopener" '
        'translate="no"><span class="invisible">https://</span>'
        '<span class="">example.org/la-casa</span><span class="invisible"></span></a>'
    )
    hashtag = (
        '<a href="https://social.example/tags/perro" class="mention hashtag" rel="tag">'
        "#<span>perro</span></a>"
    )
    emoji = '<span translate="no">:perro:</span>'
    post = f"<p>{mention} {SPANISH} {emoji}</p><p>{link}<br />{hashtag}</p>"
    texts = [post, "Vendo las camisas verdes.", "El perro", "El gato"]
    fields = {"q": texts, "source": source, "target": "en", "format": "html"}
    reply = server.post("/translate", json={**fields, "api_key": server.key or None}).json()

    translated, *others = reply["translatedText"]
    assert translated == post.replace(SPANISH, translator.translate(SPANISH))
    assert others == translator.translate(texts[1:], format="html")
    if source == "auto":
        assert [found["language"] for found in reply["detectedLanguage"]] == ["es"] * 4


def test_discourse_detects_and_then_translates(server, translator):
    def post(route, **fields):
        return server.post(route, data={**fields, "api_key": server.key}).raise_for_status().json()

    # It detects on the Markdown that was typed, and translates the HTML made from it.
    source = post("/detect", q=f"@gato **{SPANISH}** :smile:")[0]["language"]
    assert {source, "en"} == {language["code"] for language in server.get("/languages").json()}
    cooked = (
        '<p><a class="mention" href="/u/gato">@gato</a> <strong>{}</strong></p>\n'
        '<pre><code class="lang-auto">el perro\n</code></pre>\n'
        '<p><kbd>casa</kbd> <span class="notranslate">el gato</span></p>\n'
        '<p><img src="/images/emoji/smi'  # A long post is cut anywhere.
    )
    reply = post("/translate", q=cooked.format(SPANISH), source=source, target="en", format="html")
    assert reply["translatedText"] == cooked.format(translator.translate(SPANISH))
    assert post("/detect", q="We need the cheap door.")[0]["language"] == "en"
