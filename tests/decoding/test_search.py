import re
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from attnmt.decoding.beam import beam_search
from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.constraints import ConstraintProcessor, Task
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


@given(st.lists(st.integers(12, 14), max_size=12), st.integers(2, 4))
def test_exactly_the_tokens_that_would_repeat_too_often_are_banned(prefix, size):
    task = Task([14, 15, END], 0, 20, size)
    log_probs, limit = torch.zeros(1, 20), task.allowed_repeats()
    prefixes = torch.tensor([prefix], dtype=torch.long)
    ConstraintProcessor(engine(20), [task])(log_probs, torch.tensor([0]), prefixes)
    for token in range(12, 16):
        longer = [*prefix, token]
        times = sum(
            longer[at : at + size] == longer[-size:] for at in range(len(longer) - size + 1)
        )
        stutters = longer[-limit - 1 :] == [token] * (limit + 1)
        assert log_probs[0, token].isinf() == (times > limit or stutters)


class Watched(TorchEngine):
    """Searches as on a GPU, and notes what crosses between the host and the device."""

    def __init__(self, network):
        super().__init__(network)
        self.steps_per_sync, self.events = 4, []

    def step(self, *inputs):
        self.events.append("step")
        return super().step(*inputs)

    def array(self, array):
        self.events.append("upload")
        return super().array(array)

    def numpy(self, array):
        self.events.append("mask" if array.dtype == torch.bool else "result")
        return super().numpy(array)


class NoHiddenTransfers(TorchDispatchMode):
    """Fails on what makes a GPU wait without the engine: reading a value, or selecting by one."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        assert not {torch.Tag.data_dependent_output} & {*operator.tags}, operator
        assert operator is not torch.ops.aten.nonzero.default
        if operator.__name__.startswith(("index.", "index_put")):
            assert all(x is None or x.dtype != torch.bool for x in args[1]), "indexed by a mask"
        return operator(*args, **kwargs or {})


TASKS = [
    Task([*source[:-1], 4, END], 3, 9 + 4 * n, 3, frozenset({4}))
    for n, source in enumerate(SOURCES)
]
SEARCHES = {
    "greedy": lambda engine: Searcher(engine, DecodeConfig(beam=1)).search(TASKS),
    "beam": lambda engine: Searcher(engine, DecodeConfig()).search(TASKS),
    "sampling": lambda engine: Searcher(engine, DecodeConfig(temperature=1)).search(TASKS),
    "constrained": lambda engine: sum(Searcher(engine, DecodeConfig()).constrained(TASKS, 4), []),
    "forced": lambda engine: Searcher(engine, DecodeConfig()).score(SOURCES, SOURCES[::-1]),
}


@pytest.mark.parametrize("name", ["default", "transformer"])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_search_on_a_device_synchronises_once_in_four_steps_and_finds_the_same(name, search):
    network = random_network(name)
    watched = Watched(network)
    with NoHiddenTransfers():
        found = SEARCHES[search](watched)
    expected = SEARCHES[search](TorchEngine(network))
    assert [one.tokens for one in found] == [one.tokens for one in expected]
    assert [x.log_prob for x in found] == pytest.approx([x.log_prob for x in expected], abs=1e-4)
    expected_order = r"(upload )+((step ){4}mask (upload ){0,2})+(step ){0,3}(result ){2,3}"
    assert re.fullmatch(expected_order, " ".join(watched.events) + " ")


@pytest.mark.parametrize("fault", [lambda x: x.max().item(), lambda x: x[x > 0], torch.nonzero])
def test_a_planted_synchronisation_is_caught(fault):
    watched = Watched(random_network("default"))
    with NoHiddenTransfers(), pytest.raises(AssertionError):
        beam_search(watched, SOURCES, np.full(3, 5), 2, processor=lambda x, *_: fault(x))
