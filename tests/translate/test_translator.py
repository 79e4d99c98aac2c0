import json
import re
import shutil
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attnmt import Translator, UserError
from attnmt.corpus.glossary import read_glossary
from attnmt.corpus.synthetic import generate
from attnmt.decoding import accelerators
from attnmt.inference.glossary import Glossary
from attnmt.text.tokenizer import Tokenizer

SENTENCES = [spanish for _, spanish in generate(200, seed=99)]


@pytest.fixture(scope="module")
def translator(tiny_model):
    return Translator(tiny_model)


@pytest.mark.parametrize("exact", [False, True])
def test_a_format_1_model_keeps_translating_the_same(tiny_model, exact):
    expected = {
        "Ana no compra el coche rojo.": "Ana doesn't buy the red car.",
        "¿Vives en Lima?": "Do you live in Lima?",
        "Vendemos 3847 libros.": "We sell 3847 books.",
        "Xiomara trabaja en Cochabamba.": "Xiomara works in Cochabamba.",
    }
    assert Translator(tiny_model, exact=exact).translate(list(expected)) == list(expected.values())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda f: (f / "weights.safetensors").write_bytes(b"x"),
            "weights.safetensors is missing, tr",
        ),
        (lambda f: (f / "step.onnx").unlink(), "step.onnx is missing"),
        (lambda f: (f / "config.json").write_text('{"form'), "config.json is damaged"),
        (
            lambda f: (f / "config.json").write_text(json.dumps({"format": 99})),
            "format 99.*upgrade",
        ),
        (lambda f: shutil.rmtree(f), "no model at"),
    ],
)
def test_a_bad_folder_is_refused_by_name(tiny_model, tmp_path, damage, cause):
    damage(shutil.copytree(tiny_model, tmp_path / "model"))
    with pytest.raises(UserError, match=cause):
        Translator(tmp_path / "model")


@pytest.mark.parametrize("line", ["", "   ", "--", "2.", "🦊", "https://example.org/a", "¿?"])
def test_a_line_without_words_is_returned_as_given(translator, line):
    assert translator.translate(line) == line


@pytest.mark.parametrize("gap", ["\u2028", "\x85", "\f", "\u00a0", "  ", " \u200b", " \x1b[1;32m"])
def test_odd_spaces_are_spaces(translator, gap):
    assert translator.translate(f"Ana vive{gap}en Lima.") == "Ana lives in Lima."


def test_noisy_typing_means_the_same(translator):
    tidy, expected = "Ana compra el gato pequeño.", "Ana buys the small cat."
    typed = [unicodedata.normalize("NFD", tidy), "ana compra el gato pequeno", tidy.upper()]
    assert translator.translate(typed) == [expected, expected, expected.upper()]


def test_an_acronym_among_caseless_letters_is_not_shouting(translator):
    assert not translator.translate("我买了 VEO EL").isupper()


def test_no_full_stop_is_added_to_a_link(translator):
    assert translator.translate("Ana vive en example.org/a") == "Ana lives in example.org/a"


def test_a_paragraph_keeps_its_sentences_and_layout(translator):
    parts = translator.translate(SENTENCES[:4])
    layout = "  - {} {}\n\n{}\t{} 🦊"
    assert translator.translate(layout.format(*SENTENCES[:4])) == layout.format(*parts)


def test_a_very_long_sentence_is_translated_in_pieces(translator):
    clauses = [f"Ana vende {number} libros" for number in range(100, 150)]
    output = translator.translate(", ".join(clauses) + ".")
    assert sorted(re.findall(r"\d+", output)) == [c.split()[2] for c in clauses]
    assert 100 < len(output.split()) < 400


@given(
    st.lists(
        st.from_regex(
            r"[A-Z]{0,2}[1-9][0-9]{0,8}|[a-z]{3}@[a-z]{3}\.org|🦊|https://a\.org/\?q=[a-z]",
            fullmatch=True,
        ),
        min_size=1,
        max_size=12,
    )
)
def test_spans_always_come_through(translator, spans):
    output = translator.translate("Ana compra " + " y ".join(spans) + " libros.")
    assert all(output.count(span) >= spans.count(span) for span in spans)


@given(st.text(max_size=60) | st.text("Ana ve1 gato.,?¿-🦊好。\t\ud800", max_size=150))
def test_any_text_gets_a_translation_with_aligned_words(translator, text):
    ((best, *_),) = translator.details([text], nbest=2, attention=True)
    assert best.text == translator.translate(text)
    assert best.text.count("\n") == text.count("\n")
    assert best.text.strip() or not any(map(str.isalnum, text))
    assert best.attention.weights.shape == (len(best.attention.target), len(best.attention.source))


@pytest.mark.parametrize("decoding", [{}, {"beam": 1}, {"temperature": 1.5}], ids=str)
def test_neighbours_change_nothing(tiny_model, decoding):
    translator, texts = Translator(tiny_model, **decoding), ["Ven.", "ve " * 40, *SENTENCES[:60]]
    assert translator.details(texts, nbest=3) == [
        translator.details([x], nbest=3)[0] for x in texts
    ]


def test_threads_and_chunks_keep_the_order(translator):
    assert translator.translate(SENTENCES * 12) == translator.translate(SENTENCES) * 12


def test_nbest_is_ranked_and_agrees_with_score(translator):
    (found,) = translator.details(["Ana no compra el coche rojo."], nbest=4)
    assert len({one.text for one in found}) == 4
    assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)
    wrong = "We sell the white house."
    right, bad = translator.score(["Ana no compra el coche rojo."] * 2, [found[0].text, wrong])
    assert right == pytest.approx(found[0].score, abs=1e-4)
    assert bad < right - 1


def test_glossary_terms_are_in_the_output(tiny_model):
    translator = Translator(tiny_model, glossary={"coche": "motor", "gato pequeño": "kitten"})
    texts = ["Ana compra el COCHE rojo.", "veo el gato pequeno", "Veo example.org/coche."]
    motor, kitten, link = translator.translate(texts)
    assert "motor" in motor
    assert "kitten" in kitten
    assert "motor" not in link
    assert all("motor" in one.text for one in translator.details(texts[:1], nbest=3)[0])


@pytest.mark.parametrize(
    "content",
    [
        "a b\tc, d\n",
        '\ufeffa b,"c, d"\r\n\r\n',
        "a b;c, d;\n;;\n",
        "es\ten\na b\tc, d",
        "English\tEspañol\nc, d\ta b",
        "Source term\tTarget term\na b\tc, d",
        "TargetTerm\tSourceTerm\tNote\nc, d\ta b",
        "# note\n a b \t c, d",
        '"a b"\t"c, d"',
        "\ta b\t\tc, d",
        "sep=;\nMy terms;;\nNote;English;Spanish\nrare;c, d;a b",
    ],
)
def test_glossary_files_as_people_save_them(tmp_path, content):
    (tmp_path / "terms").write_text(content, newline="")
    assert read_glossary(tmp_path / "terms", [("es", "en")]) == {"a b": "c, d"}


@pytest.mark.parametrize(
    "content", [b"a\tb\nc\n", b"a\tb\na\tc\n", b"a\tb\n\xf1\tc\n", b"a,b\nc,d,e\n"]
)
def test_a_bad_glossary_names_its_line(tmp_path, content):
    (tmp_path / "terms").write_bytes(content)
    with pytest.raises(UserError, match="line 2"):
        read_glossary(tmp_path / "terms", [("es", "en")])


@pytest.mark.parametrize(
    ("term", "text", "found"),
    [
        ("कम", "यह कम है", True),
        ("कम", "यह कमरा है", False),
        ("电脑", "我的电脑很好", True),
        ("컴퓨터", "컴퓨터가 좋다", True),
        ("ornitología", "la ORNITOLOGIA", True),
    ],
)
def test_a_term_is_a_whole_word_where_words_are_spaced(tiny_model, term, text, found):
    glossary = Glossary({term: "x"}, Tokenizer.load(tiny_model).lexicon)
    assert bool(glossary.find(text)) == found


def test_200_words_without_numbers_keep_their_length(translator):
    output = translator.translate(", ".join(["veo el coche rojo", "compro la casa blanca"] * 25))
    assert 100 < len(output.split()) < 400
    assert "red car" in output[:200] and "white house" in output[-200:]


def test_a_cut_translation_says_so(translator, short_limit, caplog):
    ((found,),) = translator.details(["Veo el coche rojo."])
    assert found.cut
    translator.translate(["", "Veo el coche rojo."])
    assert "cut at the length limit: text 2" in caplog.text


def test_a_line_too_long_to_align_is_still_translated(translator):
    (long,), (short,) = translator.details(["Veo el gato. " * 700, "Veo el gato."], attention=True)
    assert (long.text.count("cat"), long.attention) == (700, None)
    assert short.attention.source == ["Veo", "el", "gato."]


def test_auto_is_the_cpu_and_cuda_says_why_it_cannot_be_had(tiny_model, monkeypatch):
    monkeypatch.setattr(accelerators, "_DRIVERS", [tiny_model])
    monkeypatch.setitem(sys.modules, "torch", None)
    assert Translator(tiny_model).translate("Ana vive en Lima.") == "Ana lives in Lima."
    with pytest.raises(UserError, match="cuda needs torch.*pip install"):
        Translator(tiny_model, device="cuda")


def test_tags_follow_their_words_into_the_targets_order(translator):
    source = '<p>Ana compra el <b>coche</b> <a href="x?a&amp;b">rojo</a>.</p>'
    expected = '<p>Ana buys the <a href="x?a&amp;b">red</a> <b>car</b>.</p>'
    assert translator.translate(source) == translator.translate(source, format="html") == expected
    assert translator.translate("Veo el gato **pequeño**.") == "I see the **small** cat."


def test_a_wrapped_sentence_is_translated_whole_and_a_list_is_not(translator):
    assert translator.translate("Ana compra el coche\nrojo.").split() == [
        "Ana",
        "buys",
        "the",
        "red",
        "car.",
    ]
    assert translator.translate("Veo el gato.\nVeo el perro.") == "I see the cat.\nI see the dog."


def test_signs_that_the_model_never_saw_are_carried_round_it(translator):
    assert translator.translate("Ana compra (el coche rojo).") == "Ana buys (the red car)."
    assert translator.translate("«Ana vive en Lima…»") == "«Ana lives in Lima…»"


def test_a_number_keeps_its_value(translator):
    assert translator.translate("Vendemos 1.500 libros.") == "We sell 1,500 books."
    assert translator.translate("<td>1.500,5 €</td>", format="html") == "<td>1,500.5 €</td>"


def test_a_sentence_in_the_target_language_is_kept_and_flagged(translator):
    ((found,),) = translator.details(["Veo el gato. We don't need the <b>red</b> car."])
    assert found.text == "I see the cat. We don't need the <b>red</b> car."
    assert found.doubts == ("already_translated",)


def test_an_acronym_matches_only_in_capitals_and_a_term_may_end_in_a_number(tiny_model):
    glossary = Glossary({"TI": "IT", "Windows 10": "W10"}, Tokenizer.load(tiny_model).lexicon)
    assert [term.target for term in glossary.find("Es para ti y TI.")] == ["IT"]
    assert [term.target for term in glossary.find("Uso Windows 10 2 veces.")] == ["W10"]


def test_a_reversed_glossary_is_named(tiny_model):
    with pytest.raises(UserError, match="reversed"):
        Translator(tiny_model, glossary={"car": "coche", "cat": "gato", "Lima": "Lima"})


def test_a_pair_in_capitals_is_scored_as_it_would_be_translated(translator):
    pair = "Ana compra el coche rojo.", "Ana buys the red car."
    normal, capitals = translator.score(*([text, text.upper()] for text in pair))
    assert capitals == pytest.approx(normal, abs=0.2)
