from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from attnmt.decoding.beam import beam_search
from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.constraints import Task
from attnmt.decoding.greedy import force, greedy, sample
from attnmt.decoding.searcher import Searcher
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.errors import UserError
from attnmt.model.network import Network
from attnmt.text.symbols import END, PLACEHOLDER_IDS
from tests.model.samples import random_network
from tests.model.variants import variant

SOURCES = [[14, 15, END], [16, END], [17, 18, 19, 14, 15, END]]


def engine(vocabulary):
    torch.manual_seed(1)
    network = Network(variant("default"), 20, vocabulary).eval()
    network.target_embedding.weight.data *= 3
    return TorchEngine(network)


def test_beam_one_is_greedy():
    limits, model = np.array([5, 9, 7]), engine(8)
    found = [best.tokens for (best,) in beam_search(model, SOURCES, limits, 1)]
    assert found == [one.tokens for one in greedy(model, SOURCES, limits)]


@pytest.mark.parametrize("penalty", [0, 1])
def test_a_wide_beam_is_exhaustive(penalty):
    model, others = engine(5), [token for token in range(5) if token != END]
    paths = [[*path, END] for size in range(3) for path in product(others, repeat=size)]
    paths += [list(path) for path in product(others, repeat=3)]
    scored = force(model, [SOURCES[0]] * len(paths), paths)
    scored.sort(key=lambda one: -one.log_prob / len(one.tokens) ** penalty)
    (found,) = beam_search(model, SOURCES[:1], np.array([3]), 100, penalty)
    assert [one.tokens for one in found] == [one.tokens for one in scored]


@pytest.mark.parametrize("prune", [False, True])
def test_scores_equal_rescoring(prune):
    model = engine(8)
    found = beam_search(model, SOURCES, np.array([5, 9, 7]), 4, prune=prune)
    for source, some in zip(SOURCES, found, strict=True):
        again = force(model, [source] * len(some), [one.tokens for one in some])
        assert [x.log_prob for x in some] == pytest.approx([x.log_prob for x in again], abs=1e-4)


def test_a_network_without_attention_has_no_weights_to_show():
    searcher = Searcher(TorchEngine(random_network("summary")), DecodeConfig())
    with pytest.raises(UserError, match="no attention weights"):
        searcher.attention(SOURCES, SOURCES)


def test_samples_follow_the_seed_and_the_distribution():
    model, limits = engine(6), np.array([8, 8, 8])
    drawn = [one.tokens for one in sample(model, SOURCES, limits, 1.0, seed=1)]
    assert sample(model, SOURCES[1:2], limits[:1], 1.0, seed=1)[0].tokens == drawn[1]
    firsts = [sample(model, SOURCES[:1], np.array([1]), 1.0, seed)[0] for seed in range(300)]
    for token, log_prob in {one.tokens[0]: one.log_prob for one in firsts}.items():
        share = np.mean([one.tokens[0] == token for one in firsts])
        assert share == pytest.approx(np.exp(log_prob), abs=0.09)


@pytest.mark.parametrize(
    ("tokens", "allowed"),
    [
        ([20, 4, 21, END], True),
        ([20, 21, 22, END], False),  # a placeholder is missing
        ([20, 4, 4, END], False),  # or doubled
        ([20, 4, 5, END], False),  # or invented
        ([4, END], False),
        ([20, 4, 21, 22], False),
        ([4, 20, 20, 20, END], False),
        ([4, *[20, 21] * 4, END], False),
        ([4, *[20, 21, 22, 23] * 3, END], False),
    ],
)
def test_constraints(tokens, allowed):
    assert Task([14, 4, 15, END], 3, 12, 4, frozenset({4})).allows(tokens) is allowed


@given(st.sets(st.sampled_from(PLACEHOLDER_IDS), max_size=2), st.integers(2, 6))
def test_even_a_random_network_avoids_loops_and_stray_placeholders(placeholders, shortest):
    task = Task([14, *placeholders, 15, END], shortest, 14, 4, frozenset(placeholders))
    [[found, *_]] = Searcher(engine(20), DecodeConfig()).constrained([task], 6)
    placed = [token for token in found.tokens if token in PLACEHOLDER_IDS]
    assert len(placed) == len(set(placed))
    assert set(placed) <= placeholders
    assert task._replace(required=frozenset()).allows([*found.tokens[:-1], END])
