from contextlib import nullcontext
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from attnmt.errors import UserError
from attnmt.model.bundle import WEIGHTS
from attnmt.model.config import ModelSettings
from attnmt.model.network import Network
from attnmt.text import encode, prepare
from attnmt.text.tokenizer import Tokenizer
from attnmt.training import checkpoints, fit
from attnmt.training.batches import Schedule, Split
from attnmt.training.config import TrainConfig
from attnmt.training.loss import output_loss
from attnmt.training.priors import start_from_counts
from attnmt.training.recipe import Recipe
from tests.training.conftest import PAIRS

SHORT = {"steps": 24, "validations": 3, "dropout": 0.2}


class Stop(Exception):
    pass


def stop_at(step):
    def report(row):
        if row["step"] == step:
            raise Stop

    return report


@pytest.fixture
def broken_off(train, ids, tmp_path, monkeypatch):
    """The checkpoints of a training that stopped at step 16."""
    monkeypatch.setattr(checkpoints, "_SECONDS", 0)
    with pytest.raises(Stop):
        train(ids, report=stop_at(16), **SHORT)
    monkeypatch.undo()
    return sorted(tmp_path.glob("checkpoints/*/*.pt"))


def test_the_fused_loss_has_torchs_gradients():
    torch.manual_seed(0)
    inputs = torch.randn(700, 8, requires_grad=True), torch.randn(30, 8, requires_grad=True)
    labels, logits = torch.randint(30, (700,)), inputs[0] @ inputs[1].T
    loss = output_loss(*inputs, labels, 0.1)
    smoothed = torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)
    torch.testing.assert_close(loss / 700, torch.nn.functional.cross_entropy(logits, labels))
    torch.testing.assert_close(*(torch.autograd.grad(x, inputs) for x in (loss / 700, smoothed)))


def test_a_sampled_vocabulary_gives_the_whole_ones_loss_and_gradients_on_average():
    torch.manual_seed(0)
    inputs = torch.randn(50, 8).mul(0.3).requires_grad_(), torch.randn(3000, 8, requires_grad=True)
    labels, logits = torch.randint(3000, (50,)), inputs[0] @ inputs[1].T
    draws = torch.stack([output_loss(*inputs, labels, 0.1) / 50 for _ in range(300)])
    assert draws.std() > 0
    whole = torch.nn.functional.cross_entropy(logits, labels)
    assert draws.mean().item() == pytest.approx(whole.item(), abs=0.01)
    smoothed = torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)
    grads = (torch.autograd.grad(x, inputs) for x in (draws.mean(), smoothed))
    for sampled, exact in zip(*grads, strict=True):
        assert (sampled - exact).norm() < 0.02 * exact.norm()


def test_a_source_word_starts_nearest_to_its_translation(ids):
    tokenizer = Tokenizer.load(ids)
    network = Network(ModelSettings().sized(192), len(tokenizer.source), len(tokenizer.target))
    start_from_counts(network, Split(ids, "train"))
    for word, translation in {"▁perro": "▁dog", "▁coche": "▁car", "▁gato": "▁cat"}.items():
        vector = network.source_embedding.weight[tokenizer.source.pieces().index(word)]
        nearest = torch.cosine_similarity(network.target_embedding.weight, vector).argmax()
        assert tokenizer.target.pieces()[nearest] == translation


def test_an_epoch_shows_each_pair_once_and_ranks_share_each_batch(ids):
    schedule = Schedule(Split(ids, "train"), 300, 0.25, seed=1)
    assert sorted(np.concatenate(schedule.epoch(3)) // 2) == list(range(1500))
    whole = next(islice(schedule.from_step(0), 70, None))
    shares = [next(schedule.from_step(70, rank, 3)) for rank in range(3)]
    assert sorted(torch.cat([share.labels for share in shares])) == sorted(whole.labels)
    assert {share.tokens for share in shares} == {len(whole.labels)}


def test_the_recipe_regularises_with_the_epochs_and_keeps_what_is_set(ids):
    def recipe(**settings):
        return Recipe(Split(ids, "train")).complete(TrainConfig(**settings), 64)

    assert recipe(epochs=2).dropout == 0 < recipe(epochs=10).dropout < recipe().dropout
    assert (recipe(dropout=0.0).dropout, recipe(steps=7).steps) == (0, 7)


def test_the_recipe_grows_with_the_corpus_and_the_gpu(ids, monkeypatch):
    def chosen(tokens, gigabytes):
        monkeypatch.setattr(Recipe, "_parts", [("in_domain", tokens, 1)])
        recipe = Recipe(Split(ids, "train"), gigabytes)
        width = recipe.model(ModelSettings()).width
        config = recipe.complete(TrainConfig(), width)
        return width, config.batch_tokens

    assert [chosen(30_000_000, size)[0] for size in (0, 6, 16, 80)] == [192, 256, 384, 512]
    assert chosen(100_000, 80)[0] == 192
    assert chosen(30_000_000, 2)[1] < chosen(30_000_000, 80)[1] > chosen(30_000_000, 0)[1]


@pytest.mark.parametrize("damage", [False, True])
def test_resuming_gives_the_unbroken_model(train, ids, broken_off, damage, capsys):
    if damage:
        data = bytearray(broken_off[-1].read_bytes())
        data[len(data) // 2] ^= 1
        broken_off[-1].write_bytes(data)
    resumed = train(ids, **SHORT)
    assert f"Resuming from step {14 if damage else 15}" in capsys.readouterr().err
    assert resumed.id == train(ids, out="unbroken", **SHORT).id
    assert "Resuming" not in capsys.readouterr().err


@pytest.mark.parametrize("other", ["params", "data", "code"])
def test_another_training_starts_afresh(
    train, ids, broken_off, tokenize, other, capsys, monkeypatch
):
    if other == "code":
        monkeypatch.setattr(fit, "fingerprint", lambda module: {module: "edited"})
    data = tokenize(dev=PAIRS[:39]) if other == "data" else ids
    train(data, **SHORT | ({"seed": 2} if other == "params" else {}))
    assert "Resuming" not in capsys.readouterr().err


@pytest.mark.parametrize(("steps", "count", "at"), [(20, 8, 8), (7, 3, 3), (2, 5, 2)])
def test_validations_are_as_many_as_asked_and_end_the_training(train, ids, steps, count, at):
    history = train(ids, steps=steps, validations=count).history()
    assert (len(history), history[-1]["step"]) == (at, steps)


def test_a_nan_loss_saves_no_model(train, ids, tmp_path):
    with pytest.raises(UserError, match="NaN.*learning_rate"):
        train(ids, optimizer="sgd", learning_rate=1e30)
    assert not (tmp_path / "model").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_keeps_the_earlier_checkpoints(train, ids, broken_off, capsys, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr(checkpoints, "replacing", lambda _: nullcontext(Path("/dev/full")))
        train(ids, **SHORT)
    assert all(path.exists() for path in broken_off)
    assert (train(ids, **SHORT).folder / WEIGHTS).exists()
    assert capsys.readouterr().err.count("Resuming from step 15") == 2


def test_the_ids_do_not_depend_on_the_number_of_workers(tokenize, monkeypatch):
    for module_with_shards in (encode, prepare):
        monkeypatch.setattr(module_with_shards, "SHARD", 400)
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(prepare, "usable_cores", lambda cores=cores: cores)
        found.append({path.name: path.read_bytes() for path in tokenize().glob("*.source.*")})
    assert len(found[0]) == 4 and found[0] == found[1]
