"""Every choice learns. Guessing from the target alone cannot get 70% of these tokens right."""

import numpy as np
import pytest

from attnmt import Translator, UserError
from attnmt.common.pairs import Pair
from attnmt.evaluation.sets import unseen_pairs
from attnmt.model.weights import load_network
from attnmt.text.tokenizer import Tokenizer
from tests.model.variants import VARIANTS
from tests.training.conftest import PAIRS


def accuracy(model):
    return model.history()[-1]["dev_accuracy"]


@pytest.mark.parametrize("name", VARIANTS)
def test_every_architecture_learns(train, ids, name):
    model = train(ids, name, steps=400 if name in ("none", "summary") else 150)
    assert accuracy(model) > 0.7
    if not model.model.attends:
        with pytest.raises(UserError, match="no attention"):
            Translator(model.folder, exact=True).details(["Ana vive en Lima."], attention=True)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "adam", "learning_rate": 0.02},
        {"optimizer": "sgd", "steps": 200},
        {"teacher_forcing": 0.7},
        {"precision": "bfloat16", "dropout": 0.1},
    ],
    ids=str,
)
def test_every_way_of_training_learns(train, ids, settings):
    assert accuracy(train(ids, **settings)) > 0.7


@pytest.mark.parametrize(("units", "least"), [("words", 0.7), ("characters", 0.85)])
def test_other_units_learn_and_align(train, tokenize, units, least):
    model = train(tokenize(units=units), steps=200, batch_tokens=800)
    assert accuracy(model) > least
    ((found,),) = Translator(model.folder, exact=True).details(["Ana ve 12 gatos."], attention=True)
    assert "12" in found.text
    assert found.attention.source == ["Ana", "ve", "12", "gatos."]
    assert found.attention.target == found.text.split()


def test_attention_learns_to_reverse(train, tokenize):
    rng, words = np.random.default_rng(0), ["ba", "de", "fi", "go", "hu", "ka", "le", "mi"]
    rows = [rng.permutation(words)[: rng.integers(3, 7)].tolist() for _ in range(1500)]
    pairs = [Pair(" ".join(row), " ".join(reversed(row)), "es", "en") for row in rows]
    model = train(tokenize(pairs, []), "dot", steps=250, augment=0)
    ((found,),) = Translator(model.folder, exact=True).details(["go ba mi de ka"], attention=True)
    assert found.text == "ka de mi ba go"
    sources = [source for source, _ in found.attention.alignment]
    assert np.corrcoef(sources, range(5))[0, 1] < -0.9


def test_one_model_learns_both_directions(train, tokenize):
    both = PAIRS + [Pair(pair.target, pair.source, "en", "es") for pair in PAIRS]
    translator = Translator(
        train(tokenize(both, []), steps=400, batch_tokens=500).folder, exact=True
    )
    assert translator.translate("Ana vive en Lima.", to="en") == "Ana lives in Lima."
    assert translator.translate("Ana lives in Lima.", to="es") == "Ana vive en Lima."
    with pytest.raises(UserError, match="into en and es"):
        translator.translate("Hola")


def test_eleven_pairs_are_memorised(train, tokenize, capsys):
    ids = tokenize(PAIRS[:11], [], source_vocabulary=8000)
    assert "not 8000" in capsys.readouterr().err
    translator = Translator(train(ids, "none", steps=200, dropout=0).folder, exact=True)
    assert translator.translate([p.source for p in PAIRS[:11]]) == [p.target for p in PAIRS[:11]]


def test_fine_tuning_trains_that_many_more_steps(train, tokenize, ids):
    parent = train(ids)
    new = [pair._replace(target=pair.target.replace("car", "boat")) for pair in PAIRS[:40]]
    child = train(tokenize(new, PAIRS[:40], parent), "gru", out="child", steps=10)
    assert child.history()[-1]["step"] == 10
    assert accuracy(child) > 0.7
    assert (child.parent["id"], child.model) == (parent.id, parent.model)
    assert child.seen([PAIRS[0], PAIRS[100]]).all()


@pytest.mark.parametrize("freeze", [False, True])
def test_word_vectors_start_the_embedding(train, ids, tmp_path, freeze):
    file, vector = tmp_path / "es.vec", np.linspace(-1, 1, 32)
    file.write_text(f"2 32\nperro {' '.join(map(str, vector))}\nzzz {'0 ' * 32}\n")
    model = train(ids, source_vectors=str(file), freeze_vectors=freeze, learning_rate=0.012)
    token = Tokenizer.load(ids).source.pieces().index("▁perro")
    learnt = load_network(model).source_embedding.weight[token].detach().numpy()
    assert np.corrcoef(learnt, vector)[0, 1] > 0.5
    assert np.allclose(learnt, vector / np.linalg.norm(vector)) == freeze
    assert accuracy(model) > 0.7

    file.write_text("perro 1 2 3\n")
    with pytest.raises(UserError, match="3 numbers, where model.width needs 32"):
        train(ids, source_vectors=str(file))


def test_the_gate_uses_only_what_neither_of_two_splits_trained_on(train, tokenize, ids):
    first, second = (
        train(ids, steps=2),
        train(tokenize(PAIRS[60:] + PAIRS[:20], PAIRS[20:60]), out="b", steps=2),
    )
    unseen = unseen_pairs(first, second, first.dev() + second.dev())
    assert len(unseen) > 10
    assert set(unseen) <= set(PAIRS[20:40])
