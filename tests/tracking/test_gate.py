"""The gate's rules, on models whose every answer the test has chosen."""

from types import SimpleNamespace

import numpy as np
import pytest

from attnmt.common.pairs import Pair, write_pairs
from attnmt.corpus.synthetic import generate
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.sets import dev_sets, unseen_pairs
from attnmt.inference.results import Translation
from attnmt.tracking.gate import judge

PAIRS = list({es: Pair(es, en, "es", "en") for en, es in generate(500, 3)}.values())
EVERYDAY, DOCS = PAIRS[:120], PAIRS[120:420]


def model(dev=(), right=(), trained_on=(), directions=(("es", "en"),)):
    answers = {(pair.source, pair.target_lang): pair.target for pair in right}

    def seen(pairs):
        return np.array([not set(pair[:2]).isdisjoint(trained_on) for pair in pairs])

    def details(texts, to, scored):
        return [[Translation(answers.get((text, to), "No idea at all."), 0)] for text in texts]

    bundle = SimpleNamespace(directions=directions, seen=seen, dev=lambda: list(dev))
    return SimpleNamespace(bundle=bundle, details=details)


def gate(champion, candidate, *allow_loss, named=None, tokenizer=None):
    config = EvaluateConfig(resamples=100, tokenizer=tokenizer)
    return judge(champion, candidate, named or {}, config, 100, allow_loss)


def test_a_large_gain_on_a_new_domain_does_not_hide_a_loss_on_the_old():
    champion, tuned = model(EVERYDAY, EVERYDAY), model(DOCS, EVERYDAY[15:] + DOCS)
    refused = gate(champion, tuned)
    assert (refused.passed, refused.trade) == (False, ("champion-dev",))
    summary, old, new = refused.text.splitlines()
    assert summary == "significantly better on candidate-dev; significantly worse on champion-dev."
    assert "120 sentences new to both: BLEU 100.0 to" in old and "300 sentences" in new

    assert not gate(champion, tuned, "candidate-dev").passed
    accepted = gate(champion, tuned, "champion-dev")
    assert accepted.passed and "--allow-loss on champion-dev" in accepted.text


@pytest.mark.parametrize(("size", "passes"), [(60, True), (29, False)])
def test_a_gain_on_a_small_set_is_not_drowned_by_a_large_one(size, passes):
    small = EVERYDAY[:size]
    verdict = gate(model(DOCS, DOCS[:150]), model(small, DOCS[150:] + small))
    assert verdict.passed == passes
    assert ("too few for a gain" in verdict.text) != passes


def test_an_accepted_loss_is_no_gain():
    verdict = gate(model(DOCS, DOCS), model(DOCS, DOCS[100:]), "dev")
    assert not verdict.passed and not verdict.trade


def test_each_direction_is_a_set_of_its_own():
    back = [Pair(pair.target, pair.source, "en", "es") for pair in EVERYDAY]
    both = {"dev": DOCS + back, "directions": [("es", "en"), ("en", "es")]}
    champion, candidate = model(right=back, **both), model(right=DOCS, **both)
    assert gate(champion, candidate).trade == ("dev/en-es",)
    assert gate(champion, candidate, "dev").passed


def test_a_set_that_one_model_was_trained_on_is_named_as_not_judged():
    candidate = model(DOCS, DOCS, trained_on={pair.source for pair in EVERYDAY})
    assert "champion-dev: not judged" in gate(model(EVERYDAY, EVERYDAY), candidate).text


def test_the_projects_tokenizer_is_used():
    unspaced = [pair._replace(target=pair.target.replace(" ", "")) for pair in DOCS]
    champion, candidate = model(DOCS), model(DOCS, unspaced)
    assert "to 100.0 (" in gate(champion, candidate, tokenizer="char").text.partition("chrF")[0]
    assert not gate(champion, candidate).passed


def test_sets_are_told_apart_by_content_and_keep_every_name(tmp_path):
    files = {name: tmp_path / name for name in ("now", "before", "french")}
    write_pairs(files["now"], DOCS)
    write_pairs(files["before"], DOCS[:50])
    write_pairs(files["french"], [Pair("un", "a", "fr", "en")])
    named = {
        "project": {"docs": files["now"], "other": files["french"]},
        "champion": {"docs": files["before"]},
    }
    models = {"champion": model(EVERYDAY).bundle, "candidate": model(DOCS[::-1]).bundle}
    assert [each.names for each in dev_sets(models, named)] == [
        ("docs", "candidate-dev"),
        ("champion-docs",),
        ("champion-dev",),
    ]


def test_only_sentences_new_to_both_models_count():
    rows = [("uno", "one"), ("dos", "two"), ("dos", "a pair"), ("tres", "three"), ("tres", "three")]
    pairs = [Pair(*row, "es", "en") for row in rows] + [Pair("un", "a", "fr", "en")]
    first, second = model(trained_on={"uno"}), model(trained_on={"two"})
    assert unseen_pairs(first.bundle, second.bundle, pairs) == [pairs[3]]


def test_another_language_pair_is_refused():
    verdict = gate(model(), model(directions=[("fr", "en")]))
    assert not verdict.passed
    assert verdict.text == "it translates fr to en, and the champion es to en."
