"""Noise, weights, averaging, early stopping and transfer."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from attnmt.common.pairs import Pair, Part, write_pairs, write_parts
from attnmt.export.profile import learn_profile
from attnmt.model.bundle import best_validation
from attnmt.model.config import ModelSettings
from attnmt.model.network import Network
from attnmt.model.weights import load_network
from attnmt.stages.tokenize import write_inputs
from attnmt.text.config import TokenizeConfig
from attnmt.text.mixture import weigh
from attnmt.text.symbols import END, FIRST_PLACEHOLDER, PAD, START, UNKNOWN
from attnmt.text.tokenizer import Tokenizer
from attnmt.training import checkpoints, module
from attnmt.training.batches import Schedule, Split
from attnmt.training.config import TrainConfig
from attnmt.training.fit import Training
from attnmt.training.noise import Noise
from attnmt.training.recipe import Recipe
from attnmt.training.transfer import start_from_parent
from tests.training.conftest import PAIRS

CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


@given(rate=st.floats(0.05, 0.9), seed=st.integers(0, 1000))
def test_resegmented_tokens_spell_the_same_text(ids, rate, seed):
    vocabulary, rng = Tokenizer.load(ids).source, np.random.default_rng(seed)
    tokens = Split(ids, "train").source.padded(rng.integers(3000, size=8))
    split = Noise(vocabulary, rate, 0).resegment(tokens, rng)
    assert vocabulary.decode(split.tolist()) == vocabulary.decode(tokens.tolist())
    assert all(row[np.count_nonzero(row) - 1] == END for row in split)


def test_noise_comes_at_its_rates_and_spares_the_symbols(ids):
    vocabulary, rng = Tokenizer.load(ids).source, np.random.default_rng(0)
    noise, tokens = Noise(vocabulary, 0.2, 0.5), Split(ids, "train").source.padded(np.arange(3000))
    added = [np.count_nonzero(noise.resegment(tokens[:30], rng)) for _ in range(200)]
    assert np.mean(added) / np.count_nonzero(tokens[:30]) == pytest.approx(1.2, abs=0.04)
    hidden, symbols = noise.hide(tokens, rng), np.isin(tokens, [PAD, END, FIRST_PLACEHOLDER])
    assert (hidden[symbols] == tokens[symbols]).all()
    assert (hidden[~symbols] == UNKNOWN).mean() == pytest.approx(0.5, abs=0.05)


def test_a_large_role_is_weighed_down_and_replay_gets_its_share():
    parts = [
        Part("in_domain", 10),
        Part("general", 1000),
        Part("dictionary", 5),
        Part("back_translated", 40, 3.0),
        Part("replay", 1000),
    ]
    weights = [part.weight for part in weigh(parts, np.full(2055, 7), replay=0.5)]
    assert weights == [1, 0.1, 1, 3, 0.235]


def test_an_epoch_shows_each_part_by_its_weight_and_other_pairs_of_it_next_time(ids):
    split = Split(ids, "train")
    split.parts = [Part("in_domain", 500, 2.5), Part("general", 1000, 0.1)]
    first, second = (np.concatenate(Schedule(split, 300, 0, 1).epoch(n)) // 2 for n in (0, 1))
    assert set(np.bincount(first)[:500]) == {2, 3}
    assert ((first < 500).sum(), (first >= 500).sum()) == (1250, 100)
    assert set(first) != set(second)


def test_only_a_training_of_many_epochs_gets_the_small_recipe(ids):
    brief, long = (Recipe(Split(ids, "train")).complete(TrainConfig(epochs=n), 64) for n in (3, 60))
    for key in ("word_dropout", "subword_dropout", "averaging", "patience"):
        assert getattr(brief, key) == 0 < getattr(long, key)


def test_chrf_chooses_the_weights_only_while_bleu_is_low():
    rows = [{"dev_bleu": 3.0, "dev_chrf": 20.0}, {"dev_bleu": 2.0, "dev_chrf": 22.0}]
    assert best_validation(rows) is rows[1]
    rows[0]["dev_bleu"] = 12.0
    assert best_validation(rows) is rows[0]


def test_a_noisy_averaged_training_resumes_to_the_same_weights(train, ids, monkeypatch):
    def interrupt(row):
        if row["step"] == 16:
            raise InterruptedError

    settings = {"steps": 24, "validations": 3, "word_dropout": 0.2, "subword_dropout": 0.2}
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(checkpoints, "_SECONDS", 0)
        train(ids, report=interrupt, averaging=0.3, **settings)
    resumed = train(ids, averaging=0.3, **settings)
    assert resumed.id == train(ids, out="whole", averaging=0.3, **settings).id
    plain = load_network(train(ids, out="plain", **settings)).source_embedding.weight
    assert not torch.equal(plain, load_network(resumed).source_embedding.weight)


def test_training_stops_when_dev_stops_rising_and_stays_stopped(ids, tmp_path, monkeypatch):
    scores = iter([20, 30, 25, 26, 99, 99])
    monkeypatch.setattr(module, "dev_scores", lambda *_: {"dev_bleu": next(scores), "dev_chrf": 1})
    config = TrainConfig(steps=12, batch_tokens=200, validations=6, patience=2)
    first, again = (
        Training(ids, ModelSettings(width=16), config, tmp_path).run(tmp_path / name)
        for name in ("first", "again")
    )
    assert [row["step"] for row in first.history()] == [2, 4, 6, 8]
    assert again.id == first.id


def test_transfer_to_another_script_keeps_the_target_and_starts_ahead(train, ids, tokenize):
    parent = train(ids, out="parent")
    pairs = [Pair(x.source.lower().translate(CYRILLIC), x.target, "sr", "en") for x in PAIRS[:300]]
    inherited, fresh = (tokenize(pairs[40:], pairs[:40], each) for each in (parent, None))
    new, old = Tokenizer.load(inherited), Tokenizer.load(ids)
    assert (new.target.model, new.directions) == (old.target.model, [("sr", "en")])
    assert "▁перро" in new.source.pieces()

    network = Network(parent.model, len(new.source), len(new.target))
    start_from_parent(network, new, parent, Split(inherited, "train"))
    weights, parents = network.state_dict(), load_network(parent).state_dict()
    changed = [name for name in weights if not torch.equal(weights[name], parents[name])]
    assert changed == ["source_embedding.weight"]
    scores = (train(x, steps=20).best_validation()["dev_chrf"] for x in (inherited, fresh))
    assert next(scores) > next(scores) + 10


def test_transfer_to_another_target_keeps_the_source(train, ids, tokenize):
    pairs = [Pair(x.source, x.target.translate(CYRILLIC), "es", "sr") for x in PAIRS[:200]]
    folder = tokenize(pairs[40:], pairs[:40], train(ids, out="parent", steps=5))
    assert Tokenizer.load(folder).source.model == Tokenizer.load(ids).source.model
    assert train(folder, steps=5).directions == [("es", "sr")]


def test_back_translated_sources_are_tagged_and_real_ones_are_not(tmp_path):
    files = {"train": PAIRS[40:140], "dev": PAIRS[:40], "test": [], "monolingual": PAIRS[140:540]}
    for name, pairs in (files | {"back_translated": files["monolingual"]}).items():
        write_pairs(tmp_path / f"{name}.tsv", pairs)
    (tmp_path / "facts.json").write_text(json.dumps({"back_translated": {}}))
    np.save(tmp_path / "trained_on.npy", np.zeros(0, np.uint64))
    write_inputs(tmp_path, tmp_path / "ids", TokenizeConfig(), None, tmp_path)
    train = Split(tmp_path / "ids", "train")
    tagged = train.source.padded(np.arange(1000))[:, 0] == START
    assert tagged.tolist() == [False] * 200 + [True] * 800
    assert train.parts[1].weight == pytest.approx(0.5, abs=0.03)
    assert START not in Split(tmp_path / "ids", "dev").source.joined(np.arange(40))


def clean_folder(folder, train, parts=None):
    for name, pairs in {"train": train, "dev": PAIRS[:40], "test": PAIRS[40:60]}.items():
        write_pairs(folder / f"{name}.tsv", pairs)
    if parts:
        write_parts(folder, parts)
    return folder


def test_a_dictionary_adds_words_but_does_not_tell_how_sentences_are_written(tmp_path):
    entries = [Pair(f"zorblat{n}", f"quimble{n}", "es", "en") for n in range(900)]
    parts = [Part("in_domain", 50), Part("dictionary", 900)]
    clean = clean_folder(tmp_path, PAIRS[60:110] + entries, parts)
    write_inputs(clean, clean / "ids", TokenizeConfig(), None)
    tokenizer = Tokenizer.load(clean / "ids")
    assert tokenizer.lexicon.case == "mixed" and "▁quimble" in tokenizer.target.pieces()
    assert learn_profile(clean / "train.tsv", clean / "ids").styles["en"].opens_with_a_capital


def test_replay_leaves_out_what_is_now_held_out(train, ids, tmp_path):
    clean, parent = clean_folder(tmp_path, PAIRS[60:400]), train(ids, steps=2)
    write_pairs(replay := tmp_path / "replay.tsv", PAIRS[:60] + PAIRS[1000:1100])
    write_inputs(clean, clean / "ids", TokenizeConfig(), parent, replay=replay)
    assert 90 < Split(clean / "ids", "train").parts[1].pairs <= 100


def test_a_large_weight_buys_no_more_passes(ids):
    def steps(weight):
        split = Split(ids, "train")
        split.parts = [Part("in_domain", 1500, weight)]
        return Recipe(split).complete(TrainConfig(batch_tokens=500), 64).steps

    assert steps(20) == pytest.approx(steps(1), rel=0.05)
