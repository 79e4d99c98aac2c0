"""With a network that copies, text comes back as it went in. The sentences are model-written."""

import re
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from attnmt.corpus.synthetic import generate
from attnmt.inference.parts import Segment, segments_of
from attnmt.inference.punctuation import Punctuation
from attnmt.text.placeholders import protect_source
from attnmt.text.symbols import PLACEHOLDERS
from tests.translate.copying import Copier

SPANISH = [spanish for _, spanish in generate(300, seed=3)]
SPANISH += ["No, el Dr. Gil no lo ve."] * 3 + ["Veo el gato."] * 30
WORDS = ["casa", "perro", "rojo", "veo", "coche", "grande", "mesa", "llave", "barco", "gato"]
COPIED = ["{n}", "%1$s", "`a b`", ":func:`~a.b`", "/a/b.txt", "@ana", "12", "https://a.org/?b=1"]
PAIRS = [("<b>", "</b>"), ('<g id="1">', "</g>"), ("**", "**"), ("[", "](a.md)"), ("(", ")")]
SINGLE = ["<br/>", '<x id="2"/>', "<!-- c -->", "<code>a<b</code>", '<i translate="no">la casa</i>']
in_one_example = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def copy(monkeypatch):
    return Copier(SPANISH, monkeypatch)


@st.composite
def sentences(draw, pairs=PAIRS):
    """Distinct words and copied spans, with nested pairs around some of them."""
    items = draw(st.lists(st.sampled_from(WORDS + COPIED), max_size=7, unique=True))
    items = ["Ana", *items, "vive"]
    for opening, closing in draw(st.lists(st.sampled_from(pairs), max_size=4, unique=True)):
        start = draw(st.integers(0, len(items) - 1))
        end = draw(st.integers(start + 1, len(items)))
        items[start:end] = [opening + " ".join(items[start:end]) + closing]
    return " ".join(items) + "."


@in_one_example
@given(sentences())
def test_tags_and_placeholders_come_back_in_their_places(copy, text):
    assert copy(text) == text


def well_nested(text):
    opened = []
    for slash, name in re.findall(r"<(/?)(b|g)\b", text):
        if not slash:
            opened.append(name)
        elif not opened or opened.pop() != name:
            return False
    return not opened


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: " ".join(reversed(text.rstrip(".").split())) + ".",
        lambda text: re.sub(f"[{PLACEHOLDERS}]", "", text),
        lambda text: "Sí.",
    ],
    ids=["reversed", "no placeholders", "one word"],
)
def test_whatever_the_network_writes_nothing_is_lost_doubled_or_crossed(monkeypatch, rewrite):
    translate = Copier(SPANISH, monkeypatch, rewrite)

    @given(sentences(PAIRS[:2]), st.sampled_from(SINGLE), st.booleans())
    def check(text, single, is_html):
        text = text.replace("vive", f"{single} vive")
        output = translate(text, is_html)
        for item in [*COPIED, single, *PAIRS[0], *PAIRS[1]]:
            assert output.count(item) == text.count(item)
        assert well_nested(output.replace(single, ""))
        assert re.sub("<[^>]*>", "", output).rstrip().endswith(".")

    check()


@pytest.mark.parametrize(
    ("written", "expected"),
    [("veo el gato.", "Veo el gato."), ("¿veo?", "¿Veo?"), ("eLa casa.", "eLa casa.")],
)
def test_a_sentence_keeps_its_capital(monkeypatch, written, expected):
    assert Copier(SPANISH, monkeypatch, lambda _: written)("Veo el gato.") == expected


@pytest.mark.parametrize(
    "corpus",
    [
        ["猫が好きです。犬も好きです。", "これは、私の本です。"],
        ["Я вижу дом. Он большой, да?", "Это моя книга."],
        ["यह मेरी किताब है। वह घर है।", "हाँ, यह अच्छा है।"],
        ["هذا كتابي. هل تريد، يا صديقي؟", "البيت كبير."],
        ["ეს ჩემი წიგნია. სახლი დიდია.", "კი, კარგია."],
        ["ᎠᏎ ᏍᎩ ᎾᏆᏍᏗ. ᎢᎾ ᎢᎦᏘ.", "ᎠᏎ, ᎦᏙᎬ ᏍᎩ."],
        ["i see it . it is big , yes .", "is it , then ?"],
    ],
    ids=["jpn", "rus", "hin", "arb", "kat", "chr", "tokenised"],
)
def test_each_script_keeps_its_own_form(monkeypatch, corpus):
    translate = Copier([*corpus, corpus[0].split(". ")[0].rstrip(".") + "."] * 3, monkeypatch)
    assert list(map(translate, corpus)) == corpus
    assert len(segments_of([translate.model.segmenters["qab"].split(corpus[0])[0]])) == 2


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        (
            "Tengo frío. Cierra la puerta. Gracias.",
            ["Tengo frío.", "Cierra la puerta.", "Gracias."],
        ),
        ("No. Veo el gato.", ["No.", "Veo el gato."]),
        ("El Dr. López vive en EE. UU. con J. Gil.", ["El Dr. López vive en EE. UU. con J. Gil."]),
        ("Lee la pág. 5 a las 8 p. m. de hoy.", ["Lee la pág. 5 a las 8 p. m. de hoy."]),
        (
            "Veo :class:`~a.B. C` y https://a.org/?a=1.",
            ["Veo :class:`~a.B. C` y https://a.org/?a=1."],
        ),
        ("- [ ] Ven\u00a0 aquí 🦊 ", ["Ven aquí"]),
        ("©2026 hace 25° 🦊", ["©2026 hace 25°"]),
        ('Mira <a href="x">aquí. Ven</a> ya.', ["Mira aquí.", "Ven ya."]),
        ("Veo&nbsp;el gato.\\nVen a C:\\nuevo.", ["Veo el gato.", "Ven a C:\\nuevo."]),
        ("No sé. Veo el gato. veo la casa.", ["No sé.", "Veo el gato.", "veo la casa."]),
        ("@ana Veo el gato.", ["Veo el gato."]),
        ("Nota: veo el gato.", ["Nota:", "veo el gato."]),
        ("Ana vive en\nLima.\n> Veo el\n> gato.", ["Ana vive en Lima.", "Veo el gato."]),
        ("veo el gato\nveo mi casa\nveo un coche", ["veo el gato", "veo mi casa", "veo un coche"]),
        ("Ven.\n```sh\nla casa\n```\n[a]: b.md", ["Ven."]),
        ("<a href='a'>Casa</a><a href='b'>Mesa</a>", ["Casa", "Mesa"]),
        ("<i><a href=a>Casa</a></i> <a href=b>Mesa</a> | <a>Gato</a>", ["Casa", "Mesa", "Gato"]),
        ("[Casa](a) [La mesa](b)\n\nVeo [la](a) [mesa](b)", ["Casa", "La mesa", "Veo la mesa"]),
        ("[![Casa](a.svg)](b) y [mesa][1].", ["Casa y mesa."]),
        ("Veo 10<sup>6</sup> gato(s).", ["Veo 10 gato."]),
        ("Dijo: “Ven. Veo.” Sí.", ["Dijo:", "Ven.", "Veo.", "Sí."]),
        ("| Ven | Ve |\n|---|---|", ["Ven", "Ve"]),
        ("Veo el\ngato.\n\nperro\ngato", ["Veo el gato.", "perro", "gato"]),
        ('<h1 translate="no">La Mesa</h1><p>Ven.<script>a()</script></p>', ["Ven."]),
    ],
)
def test_text_is_cut_into_sentences(copy, text, segments):
    line, _ = copy.model.segmenters["qab"].split(text)
    assert [segment.text for segment in segments_of([line])] == segments


@pytest.mark.parametrize(
    "page",
    [
        '<p>Veo 1 &lt; 2 &amp; <a title="a > b" href=x>la casa</a>.</p>\n <p> Ven. </p>',
        "<!-- <b>no</b> --><SCRIPT>if (a<b) no()</SCRIPT><p>&nbsp;</p>Veo <code>x&gt;y</code>.",
        "<b>Veo <i>el gato.</b> Veo</i> la casa. <b",
        '<p>Veo <!-- c --> la casa de <x id="1"/>, <img src="a"> y 10<sup>6</sup>.</p><li>Un gato',
        "<a " * 3_000,
    ],
    ids=range(5),
)
def test_html_comes_back_to_the_letter(copy, page):
    assert copy(page, is_html=True) == page


def test_a_character_reference_of_any_length_is_read(copy):
    assert copy(f"Veo &#{'9' * 5000}; ya.", is_html=True).startswith("Veo ")


def test_what_the_network_writes_stays_text_in_html(monkeypatch):
    translate = Copier(SPANISH, monkeypatch, lambda text: "<script> & " + text)
    assert translate("<p>Veo.</p>", is_html=True) == "<p>&lt;script&gt; &amp; Veo.</p>"


@pytest.mark.parametrize(
    ("text", "read", "copied"),
    [
        ("Veo el gat. de hoy", "veo el gato de hoy", []),
        ("Veo el vol. de hoy", "veo el @ de hoy", ["vol."]),
        ("Veo en EE. UU. hoy", "veo en ee uu hoy", ["EE.", "UU."]),
        ("Veo al Dr. hoy", "veo al Dr. hoy", ["Dr"]),
    ],
)
def test_an_unknown_abbreviation_is_written_out_or_else_copied(copy, text, read, copied):
    protected = protect_source(text, copy.model.tokenizer.lexicon)
    copy.model.punctuation.respell(protected)
    assert ("".join(protected.read), protected.values()) == (read, copied)


def test_the_second_of_two_alternatives_is_translated_by_itself(copy):
    profile = replace(copy.model.profile, seldom_last=["y"])
    segment = Segment("Veo el gato y/o la casa/mesa hoy.")
    Punctuation(profile, {"o": "or"}.get).take_off_unknown(segment)
    assert segment.text == "Veo el gato y la casa, mesa hoy."
    assert [tag.text for tag in segment.tags] == ["/or", "/"]


SIGNS = st.sampled_from([" ", "...", "....", "…", "’", "--"]) | st.characters(categories=["P", "S"])


@given(st.lists(st.lists(SIGNS, min_size=1, max_size=3).map("".join), min_size=4, max_size=4))
@example([" ", "...", " ", "..."])
@settings(in_one_example, max_examples=300)
def test_signs_that_the_corpus_lacks_cost_no_word(copy, signs):
    output = copy("{}casa{}perro{}gato{}".format(*signs)).lower()
    assert "casa" in output and "perro" in output and "gato" in output
