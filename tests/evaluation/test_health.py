"""Broken models against weak ones. The sentences are model-written, from a few parts."""

from itertools import product
from types import SimpleNamespace

import pytest

from attnmt.common.pairs import Pair
from attnmt.decoding.config import DecodeConfig
from attnmt.evaluation.health import check_health

WHO = [
    ("Mi hermana", "My sister", "Ma sœur"),
    ("El médico", "The doctor", "Le médecin"),
    ("Nuestro vecino", "Our neighbour", "Notre voisin"),
    ("Un soldado", "A soldier", "Un soldat"),
]
WHAT = [
    ("lavó los platos", "washed the dishes", "a lavé la vaisselle"),
    ("perdió su dinero", "lost some money", "a perdu de l'argent"),
    ("escribió una canción", "wrote a song", "a écrit une chanson"),
    ("pintó el puente", "painted the bridge", "a peint le pont"),
]
WHEN = [
    ("ayer por la tarde.", "yesterday afternoon.", "hier après-midi."),
    ("durante la guerra.", "during the war.", "pendant la guerre."),
    ("antes del desayuno.", "before breakfast.", "avant le petit déjeuner."),
]
ROWS = [tuple(map(" ".join, zip(*parts, strict=True))) for parts in product(WHO, WHAT, WHEN)]
ENGLISH = {spanish: english for spanish, english, _ in ROWS}
FRENCH = {spanish: french for spanish, _, french in ROWS}


@pytest.fixture
def check(phrasebook):
    def check(answer, references=ENGLISH, trained=0.0, pairs=50_000, to="en", bare=None):
        translator = phrasebook(lambda text, to: answer(text))
        translator.decoding = DecodeConfig()
        if bare:
            translator.translate_bare = lambda texts, to: list(map(bare, texts))
        translator.bundle = SimpleNamespace(
            parent=None,
            data={"train": {"pairs": pairs}},
            best_validation=lambda: {"dev_bleu": trained},
        )
        return check_health(translator, [Pair(*row, "es", to) for row in references.items()])

    return check


def test_a_weak_model_is_not_broken(check):
    health = check(lambda text: " ".join(ENGLISH[text].split()[2:4]) + " it is so and so.")
    assert health.dev["bleu"] < 3
    assert (health.faults, health.toy) == ([], False)


def test_a_language_that_the_identifier_does_not_know_is_no_fault(check):
    assert check(FRENCH.get, FRENCH, to="bzd").faults == []


def test_close_relatives_need_only_beat_the_copy(check):
    near = {text: text.replace("ó ", "ou ") for text in ENGLISH}
    assert check(near.get, near, to="gl").faults == []
    [fault] = check(str, near, to="gl").faults
    assert "copies its source" in fault
    [fault] = check(lambda text: near[text].rpartition(" ")[0][4:], near, to="gl").faults
    assert "no better than copying" in fault


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (str, "copies its source"),
        (FRENCH.get, "writes French, not English"),
        (lambda _: "", "no better than copying"),
        (lambda _: ROWS[0][1], "little to do with its source"),
    ],
)
def test_a_broken_model_is_named_with_a_cause(check, answer, message):
    health = check(answer)
    [fault] = health.faults
    assert message in fault and "Likely cause" in fault
    assert "BROKEN" in health.lines()[-2]


def test_a_model_that_was_trained_backwards_is_broken_whatever_it_scores(check):
    backwards = {english: spanish for spanish, english in ENGLISH.items()}
    health = check(backwards.get, backwards, trained=100.0)
    assert health.dev["bleu"] == 100
    assert "writes Spanish, not English" in health.faults[0] and "swapped" in health.faults[0]


@pytest.mark.parametrize(
    ("answer", "bare", "cause"),
    [
        (lambda text: ENGLISH[text].upper(), None, "wrong case"),
        (lambda text: ENGLISH[text].replace(" ", "_"), ENGLISH.get, "handling of text"),
        (lambda text: ENGLISH[text][:15], None, "length_penalty"),
        (lambda text: " ".join(ENGLISH[text].split()[::-1]), None, "int8"),
    ],
)
def test_serving_far_below_training_is_traced_to_its_cause(check, answer, bare, cause):
    [fault] = check(answer, trained=90.0, bare=bare).faults
    assert "far below what training measured" in fault and cause in fault


def test_a_training_score_that_entities_inflated_is_no_fault(check):
    escaped = {spanish: f"&quot;{english}&quot;" for spanish, english in ENGLISH.items()}
    health = check(
        lambda text: escaped[text].replace(" the ", " this very old "), escaped, trained=100.0
    )
    assert health.dev["bleu"] < 66 and health.faults == []


def test_a_toy_is_marked_and_its_faults_are_only_told(check):
    health = check(str, pairs=300)
    assert (health.faults, health.toy) == ([], True)
    assert "only 300 pairs" in health.notes[0] and "copies its source" in health.notes[-1]
    assert "no sentences were held out" in check(str, {}).notes[0]
