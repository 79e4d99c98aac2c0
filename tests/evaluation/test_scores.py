import pytest

from attnmt.common.folding import sentence_key
from attnmt.common.pairs import Pair
from attnmt.evaluation.examples import best_and_worst
from attnmt.evaluation.scores import score


def test_all_translations_are_references_and_each_row_also_counts_alone(phrasebook):
    targets = ["It is very cold here.", "This place is really freezing."]
    pairs = [Pair("Hace frío aquí.", target, "es", "en") for target in targets]
    figures = score(phrasebook(lambda *_: targets[1]), pairs).figures(100)
    assert (figures["bleu"], figures["sentences"], figures["pairs"]) == (100, 1, 2)
    assert 40 < figures["bleu_one_reference"] < 60
    assert "directions" not in figures


def test_mirroring_the_sources_case_and_punctuation_costs_nothing(phrasebook, pairs):
    pairs = list({sentence_key(pair.source): pair for pair in pairs}.values())
    answers = {sentence_key(pair.source): pair.target for pair in pairs}

    def mirror(text, to):
        answer = answers[sentence_key(text)]
        return answer.upper().rstrip(".") if text.isupper() else answer

    assert score(phrasebook(mirror), pairs).figures(100)["robustness_loss"] == 0


@pytest.mark.parametrize(
    ("style", "fails"), [("capitals", str.isupper), ("lower_case", str.islower)]
)
def test_robustness_is_that_of_the_worse_style(phrasebook, style, fails):
    pairs = [Pair("¿Dónde está mi perro?", "Where is my dog?", "es", "en")]
    translator = phrasebook(lambda text, to: "Eh?" if fails(text) else pairs[0].target)
    figures = score(translator, pairs).figures(100)
    assert (figures["robustness_loss"], figures[f"robustness_bleu_{style}"]) == (100, 0)


def test_each_direction_has_its_own_scores_and_tokenizer(phrasebook):
    pairs = [
        Pair("Veo un gato.", "我看见一只猫。", "es", "zh"),
        Pair("Veo un gato.", "I see a cat.", "es", "en"),
    ]
    scored = score(phrasebook(lambda text, to: {"zh": pairs[0].target, "en": "No"}[to]), pairs)
    figures = scored.figures(100)
    assert {name: each["bleu"] for name, each in figures["directions"].items()} == {
        "es-en": 0,
        "es-zh": 100,
    }
    assert 0 < figures["bleu"] < 100
    assert "es-zh: nrefs:1|case:mixed|eff:no|tok:zh" in scored.signatures()["bleu"]


def test_best_and_worst_share_no_sentence(phrasebook, pairs):
    answers = {pair.source: pair.target for pair in pairs[:3]}
    scored = score(phrasebook(lambda text, to: answers.get(text, "?")), pairs[:4])
    tables = best_and_worst(scored, 3)
    assert set(tables["Best"]["source"]) == set(answers)
    assert list(tables["Worst"]["source"]) == [pairs[3].source]
