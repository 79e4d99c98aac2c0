import re

import pytest
from sacrebleu import BLEU

from attnmt.common.languages import base_language, bleu_tokenizer, closest, language_name
from attnmt.corpus.config import CorpusConfig
from attnmt.corpus.published import DEFAULT_URL
from attnmt.corpus.synthetic import generate
from attnmt.errors import UserError


def test_a_licence_belongs_to_its_source():
    assert "CC BY 2.0 FR" in CorpusConfig().licence
    assert CorpusConfig(source="spa-eng.zip").licence is None
    assert CorpusConfig(**CorpusConfig().model_dump() | {"source": "mine.tsv"}).licence is None
    assert CorpusConfig(source="mine.tsv", own_licence="CC0").licence == "CC0"
    assert re.fullmatch("CC BY.*not stated", CorpusConfig(source=[DEFAULT_URL, "mine.tsv"]).licence)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"source": []}, "source is empty"),
        ({"source": 3}, "source: give a path"),
        ({"dev": {"path": "a", "colums": []}}, "dev: colums: unknown key"),
        ({"source": {"en": "a"}}, "each of two languages"),
        ({"source": "https://me:hunter2@example.org/a"}, "no credentials"),
        ({"test": {"en": "a", "es": "https://example.org/a?token=hunter2"}}, "no credentials"),
        ({"columns": ["en", "en"]}, "columns: give two or more different"),
        ({"source_lang": "Spanish"}, "source_lang: 'Spanish' is not a language code"),
        ({"source_lang": "en"}, "both are en"),
        ({"encoding": "ansi-ish"}, "encoding: 'ansi-ish' is not an encoding"),
    ],
)
def test_a_bad_setting_is_named(values, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        CorpusConfig.parse(values, "params.yaml")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("code", "base", "name", "tokenizer"),
    [
        ("spa", "es", "Spanish", "13a"),
        ("zh-CN", "zh", "Chinese", "zh"),
        ("cmn", "zh", "Chinese", "zh"),
        ("jpn", "ja", "Japanese", "char"),
        ("ko_KR", "ko", "Korean", "char"),
        ("xx", "xx", "xx", "13a"),
    ],
)
def test_language_codes(code, base, name, tokenizer):
    assert (base_language(code), language_name(code)) == (base, name)
    metric = BLEU(tokenize=bleu_tokenizer(code))
    metric.corpus_score(["a"], [["a"]])
    assert f"tok:{tokenizer}|" in str(metric.get_signature())


def test_an_exact_code_outranks_a_related_one():
    assert closest("pt-BR", ["pt-PT", "PT_br"]) == "PT_br"
    assert closest("pt", ["es", "pt-PT"]) == "pt-PT"
    assert closest("pt", ["es"]) is None


def test_the_grammar_is_seeded_and_gives_one_english_for_each_spanish():
    pairs = generate(3000, seed=1)
    assert pairs[:500] == generate(500, seed=1) != generate(500, seed=2)
    assert len({spanish for _, spanish in pairs}) == 3000


def test_the_grammar_agrees():
    for english, spanish in generate(3000, seed=1):
        assert english.endswith("?") == spanish.startswith("¿")
        assert bool(re.search("n't| not ", english)) == ("no" in spanish.lower().split())
        assert re.findall(r"\d+", english) == re.findall(r"\d+", spanish)
        assert ("red houses" in english) == ("casas rojas" in spanish)
