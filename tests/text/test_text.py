import random

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from attnmt.common.folding import sentence_hashes, sentence_key
from attnmt.common.pairs import Pair
from attnmt.corpus.synthetic import generate
from attnmt.text import spans
from attnmt.text.augment import Augmenter
from attnmt.text.encode import WordCache
from attnmt.text.ids import pack
from attnmt.text.lexicon import Lexicon
from attnmt.text.placeholders import fill_placeholders, protect_pair, protect_source
from attnmt.text.spans import find_spans
from attnmt.text.symbols import PLACEHOLDERS, TERM, UNKNOWN
from attnmt.text.vocabulary import Vocabulary

PAIRS = [Pair(spanish, english, "es", "en") for english, spanish in generate(600, seed=1)]
LEXICON = Lexicon.learn(PAIRS)
SENTENCES = [pair.source for pair in PAIRS]
VOCABULARIES = {
    units: Vocabulary.learn(SENTENCES, 400, units, "")
    for units in ("subwords", "characters", "words")
}


@pytest.mark.parametrize("units", ["subwords", "characters"])
@given(st.text(st.characters(codec="utf-8", max_codepoint=0x10FFFC)) | st.text(" ▁a…m²，"))
def test_vocabularies_are_lossless(units, text):
    ids = VOCABULARIES[units].encode([text])
    assert UNKNOWN not in ids[0]
    assert VOCABULARIES[units].decode(ids) == [text]


@pytest.mark.parametrize("units", VOCABULARIES)
@given(st.lists(st.sampled_from([" ", " ", "la", "casa", "¿", "▁", "猫", TERM, *PLACEHOLDERS[:2]])))
def test_encoding_word_by_word_changes_no_id(units, parts):
    texts = ["".join(parts), SENTENCES[len(parts)], ""]
    cache = WordCache(vocabulary := VOCABULARIES[units])
    assert list(map(cache.encode, texts)) == list(map(pack, vocabulary.encode(texts)))


def test_words_keep_their_punctuation_and_have_an_unknown_token():
    words = VOCABULARIES["words"]
    assert words.decode(words.encode(SENTENCES)) == SENTENCES
    assert words.decode(words.encode([f"Ana xyz xyz {PLACEHOLDERS[0]}."])) == [
        f"Ana <unk> <unk> {PLACEHOLDERS[0]}."
    ]


@pytest.mark.parametrize(
    "span",
    [
        "3847", "1.234,56", "2:30", "31/12/2026", "-5", "50%", "$19.99", "20 €", "+34 600 123 456",
        "(555) 123-4567", "AB1000777", "XK-42b", "v2.0.1", "user_name", "@ana", "#tema", "{name}",
        "https://example.org/a?b=1&c=d#e", "https://example.org/wiki/A_(b)", "www.example.org",
        "example.org/a", "informe.pdf", "ana.b+c@example.co.uk", "🦊", "👩🏽‍🚀", "🇪🇸", "1️⃣", "❤️",
        "🦊 https://example.org/a", "25°C", "▁", PLACEHOLDERS[0], "x.com/ana", "t.co/AbCd",
        "EJEMPLO.COM", "informe.PDF", "`make test`", "``a b``", ":func:`~os.stat`", "main.c",
        "collections.OrderedDict", "os.getcwd()", "/home/ana/a.txt", "C:\\a\\b", "src/a.py", "%1$s",
        "%(n)d", "%.2f", "{n:d}", "{{ a }}", "%{a}", "$a", "{n, plural, one {# a} other {# b}}",
        "/users/{id}", "--force", "US$5",
        "KEY=a", "C++", "$20.50 USD", "8 p. m.", "3.º", "<5", "1.er", "25 °C", "300 a. C.",
    ],
)  # fmt: skip
@pytest.mark.parametrize("frame", ["Mira {} ahora", "Mira {}.", "¿Es ({}), no?", "{}, dijo"])
def test_spans_are_found_whole(span, frame):
    text = frame.format(span)
    assert any(
        span in text[start:end] and end - start <= len(span) + 1 for start, end in find_spans(text)
    )


def test_noisy_words_are_respelt_and_rare_names_get_placeholders():
    assert "".join(protect_source("EL COCHE PEQUENO DE ANA", LEXICON).read).startswith(
        "el coche pequeño"
    )
    names = protect_source("ana vive en lima", LEXICON).placeholders.values()
    assert [placeholder.value for placeholder in names] == ["ana", "lima"]


@pytest.mark.parametrize(("translation", "kind"), [("I see Haus.", "span"), ("I see it.", "word")])
def test_a_name_must_be_copied_if_the_corpus_copies_such_words(translation, kind):
    lexicon = Lexicon.learn([Pair("Ich sehe Haus.", translation, "de", "en")])
    assert [*protect_source("Ich sehe Sache.", lexicon).placeholders.values()][-1] == (
        "Sache",
        kind,
    )


def test_a_number_keeps_an_ending_that_the_corpus_translates():
    lexicon = Lexicon.learn([Pair("It is the 4th.", "Es el 4.", "en", "es")] * 2)
    placeholders = protect_source("It is the 20th, gate 7b.", lexicon).placeholders.values()
    assert [placeholder.value for placeholder in placeholders] == ["20", "7b"]


def test_marking_and_filling_give_the_target_back():
    augmenter, rng = Augmenter(PAIRS, LEXICON), random.Random(0)
    with_placeholders = 0
    for pair in PAIRS:
        source, target, terms = augmenter.vary(pair, rng)
        protected = protect_source(source, LEXICON, terms)
        assert "".join(protected.typed) == source
        if not all(value.lower() in target.lower() for value in protected.values()):
            continue
        written = protect_pair(protected, target)[1]
        filled = fill_placeholders(written, protected.values())[1]
        assert "".join(filled).lower() == target.lower()
        with_placeholders += written != target
    assert with_placeholders > 100


@given(
    st.lists(st.sampled_from([*"    aCDéºℹ猫5'’,-.:;!?/_$`(\n", "www", "mailto", "US"])).map(
        "".join
    )
)
@settings(max_examples=500)
def test_passing_over_plain_words_misses_no_span(text):
    every = [match.span() for match in regex.finditer(spans._ONE, f"{text} 1")]
    assert find_spans(f"{text} 1", joined=False) == every


def test_stored_hashes_never_change():
    assert sentence_key("¿DÓNDE está, Ana?") == "dondeestaana"
    assert sentence_hashes(["¿Dónde está Ana?"]).tolist() == [17979997739682657074]


@pytest.mark.parametrize("text", ["p.ej. hoy", "en EE.UU. hoy", "a las tres p.m."])
def test_abbreviations_are_left_to_the_model(text):
    assert find_spans(text) == []


def test_a_name_stands_alone_among_letters_without_case():
    lexicon = Lexicon.learn([Pair("我喜欢你和他的 Tom", "I like your and his Tom", "zh", "en")])
    assert [
        placeholder.value
        for placeholder in protect_source("我喜欢Xiomara的", lexicon).placeholders.values()
    ] == ["Xiomara"]


def test_a_stray_letter_in_the_corpus_does_not_make_its_script_known():
    lexicon = Lexicon.learn([*PAIRS, Pair("Veo el сoche.", "I see the car.", "es", "en")])
    assert [*protect_source("Veo спасибо.", lexicon).placeholders.values()] == [("спасибо", "span")]


def test_case_and_accents_are_learnt_from_the_corpus():
    syllabary = Lexicon.learn([Pair("ᎠᏎ ᏍᎩ ᎾᏆᏍᏗ.", "So I am.", "chr", "en")] * 2)
    protected = protect_source("ᎠᏎ ᏍᏗᎠ.", syllabary)
    assert ("".join(protected.read), protected.placeholders) == ("ᎠᏎ ᏍᏗᎠ.", {})
    tones = Lexicon.learn([Pair("Ma má mà mả。", "Four words.", "vi", "en")] * 2)
    assert (tones.accents_optional, tones.stop, LEXICON.accents_optional) == (False, "。", True)


def test_no_variant_drops_a_comma_or_an_ellipsis():
    pairs = [Pair("No, veo el gato...", "No, I see the cat...", "es", "en")] * 5
    augmenter, rng = Augmenter(pairs + PAIRS, LEXICON), random.Random(0)
    for _ in range(300):
        source, target, _ = augmenter.vary(pairs[0], rng)
        assert (source.count(","), "..." in source) == (target.count(","), "..." in target)
    leads = [augmenter.vary(pair, rng)[:2] for pair in PAIRS]
    assert sum(x.startswith("No, ") and y.startswith("No, ") for x, y in leads) > 10


def test_a_number_with_other_separators_is_learnt_as_a_copy():
    source, target = protect_pair(protect_source("Veo 2.500 gatos.", LEXICON), "I see 2,500 cats.")
    assert (source, target) == (f"veo 00{PLACEHOLDERS[0]} gatos.", f"I see {PLACEHOLDERS[0]} cats.")
