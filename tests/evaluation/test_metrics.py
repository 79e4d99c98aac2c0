import html
from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF

from attnmt.common.pairs import Pair
from attnmt.evaluation.lengths import FEWEST, bleu_by_length, buckets, word_count
from attnmt.evaluation.metrics import bleu_counts, chrf_counts, margin, score_outputs
from attnmt.evaluation.sentences import Sentence, group_references

texts = st.lists(st.sampled_from(["the", "cat", "sat", "Dog", "so,", "ran."]), max_size=8).map(
    " ".join
)
cases = st.lists(st.tuples(texts, st.lists(texts, min_size=1, max_size=3)), min_size=1, max_size=8)


@given(cases)
def test_scores_equal_sacrebleus_with_any_number_of_references(cases):
    outputs = [output for output, _ in cases]
    sentences = [Sentence("", references, "es", "en") for _, references in cases]
    streams = list(zip_longest(*(references for _, references in cases)))
    for counts, metric in ((bleu_counts, BLEU()), (chrf_counts, CHRF())):
        found = counts(outputs, sentences)
        assert found.score() == pytest.approx(metric.corpus_score(outputs, streams).score)
        assert found.signature == str(metric.get_signature())


def test_interval_equals_sacrebleus():
    random = np.random.default_rng(1)
    outputs, references = [
        [" ".join(random.choice(list("abc"), 9)) for _ in range(51)] for _ in "12"
    ]
    counts = bleu_counts(outputs, [Sentence("", [text], "es", "en") for text in references])
    theirs = BLEU().corpus_score(outputs, [references], n_bootstrap=200)
    assert margin(counts.resampled(200)) == pytest.approx(theirs._ci, rel=1e-4)


def test_references_are_grouped_by_source_and_direction():
    rows = [("Hola.", "Hi.", "en"), ("Hola.", "Salut.", "fr"), ("Hola.", "Hello.", "en")]
    sentences = group_references(Pair(source, target, "es", to) for source, target, to in rows)
    assert [each.references for each in sentences] == [["Hi.", "Hello."], ["Salut."]]


@pytest.mark.parametrize(
    ("language", "output", "reference", "tokenizer"),
    [
        ("cmn", "我今天很喜欢猫。", "我今天很喜欢狗。", "zh"),
        ("ko", "나는 고양이를 좋아해요", "나는 고양이가 좋아요", "char"),
        ("ja", "私は猫が好きです。", "私は犬が好きです。", "char"),
    ],
)
def test_tokenizer_fits_the_target_unless_one_is_given(language, output, reference, tokenizer):
    sentences = [Sentence("", [reference], "en", language)]
    fitted = bleu_counts([output], sentences)
    assert f"tok:{tokenizer}|" in fitted.signature
    forced = bleu_counts([output], sentences, "none")
    assert "tok:none|" in forced.signature
    assert fitted.score() > 30 > forced.score()


@pytest.mark.parametrize("escaped_references", [True, False])
def test_escaped_and_tokenised_text_is_scored_by_its_own_tokens(escaped_references):
    outputs = [
        "it &apos;s a dog , i &apos;m sure .",
        "we don &apos;t know , he/she and I say .",
    ] * 2
    references = [
        "it &apos;s a cat , i &apos;m sure .",
        "we don &apos;t go , he/she and I say .",
    ] * 2
    true = BLEU(tokenize="none").corpus_score(outputs, [references]).score
    assert BLEU().corpus_score(outputs, [references]).score > true + 10
    plain = [[html.unescape(text) for text in texts] for texts in (outputs, references)]
    given = references if escaped_references else plain[1]
    result = score_outputs(outputs, [Sentence("", [text], "de", "en") for text in given])
    assert result.bleu.score() == pytest.approx(true) and "tok:none" in result.bleu.signature
    assert result.chrf.score() == pytest.approx(CHRF().corpus_score(plain[0], plain[1:]).score)


def test_a_missing_output_is_not_scored_in_silence():
    with pytest.raises(ValueError, match="1 outputs for 2"):
        bleu_counts(["a"], [Sentence("", ["a"], "es", "en")] * 2)


@given(st.lists(st.tuples(st.integers(0, 70), st.integers(1, 30)), min_size=1))
def test_length_buckets_hold_each_sentence_once_and_none_is_tiny(runs):
    lengths = np.repeat(*zip(*runs, strict=True))
    groups = buckets(lengths)
    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    assert len(groups) == 1 or min(map(len, groups)) >= FEWEST
    for shorter, longer in zip(groups, groups[1:], strict=False):
        assert lengths[shorter].max() < lengths[longer].min()


def test_bleu_by_length_scores_each_bucket_alone():
    sentences = [Sentence("w " * n, ["a b c d"], "es", "en") for n in [3, 4] * 10 + [9] * 25]
    table = bleu_by_length(sentences, bleu_counts(["a b c d"] * 20 + ["x"] * 25, sentences))
    assert table.to_numpy().tolist() == [["3–4", 20, 100], ["9", 25, 0]]


def test_unspaced_scripts_are_measured_in_characters():
    assert [word_count(text) for text in ("¿Qué hora es?", "我喜欢Tom", "나는 간다")] == [3, 4, 2]
