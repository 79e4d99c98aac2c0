"""Search and export need only the protocol: here, a Transformer's, with a growing cache."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from attnmt.decoding.batch import pad
from attnmt.decoding.beam import beam_search
from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.greedy import greedy
from attnmt.decoding.onnx_engine import OnnxEngine
from attnmt.decoding.searcher import Searcher
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.model.protocol import DecoderOutput, DecoderState
from attnmt.text.symbols import PAD
from tests.model.samples import SOURCES, TARGETS, exported, log_probs, teacher_forced

WIDTH = 16
LIMITS = np.arange(len(SOURCES)) % 5 + 3


class TinyTransformer(nn.Module):
    """One decoder layer with one head. Its state is a key-value cache [N, t, D], from t = 0."""

    def __init__(self):
        super().__init__()
        self.source, self.target, self.position = (nn.Embedding(20, WIDTH) for _ in range(3))
        self.encoder, self.query, self.key, self.value, self.cross_query = (
            nn.Linear(WIDTH, WIDTH) for _ in range(5)
        )
        self.output = nn.Linear(WIDTH, 20)

    def encode(self, source, padding):
        source = torch.cat([source, padding], dim=1)
        states = self.encoder(self.source(source))
        bias = (source == PAD)[:, None].float() * -1e4
        empty = states.new_zeros(source.shape[0], 0, WIDTH)
        return (states, bias), DecoderState((empty, empty))

    def step(self, tokens, memory, state, layout):
        keys, values = state.tensors
        x = self.target(tokens) + self.position(torch.full_like(tokens, keys.shape[1]))
        keys = torch.cat([keys, self.key(x)[:, None]], dim=1)
        values = torch.cat([values, self.value(x)[:, None]], dim=1)
        x = x + attention(self.query(x)[:, None], keys, values, 0)[0][:, 0]
        states, bias = memory
        context, weights = attention(self.cross_query(x)[layout.by_sentence], states, states, bias)
        x = x + context.flatten(0, 1)[layout.flat_index]
        return DecoderOutput(self.output(x), DecoderState((keys, values)), weights[:, None])

    def forward(self, source, previous):
        """Logits [B, T, V] and cross-attention weights [B, T, S], with no cache."""
        (states, bias), _ = self.encode(source, source[:, :0])
        length = previous.shape[1]
        x = self.target(previous) + self.position(torch.arange(length))
        causal = torch.full((length, length), -torch.inf).triu(1)
        x = x + attention(self.query(x), self.key(x), self.value(x), causal)[0]
        context, weights = attention(self.cross_query(x), states, states, bias)
        return self.output(x + context), weights


def attention(queries, keys, values, bias):
    weights = (queries @ keys.transpose(1, 2) * WIDTH**-0.5 + bias).softmax(2)
    return weights @ values, weights


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return TinyTransformer().eval().requires_grad_(False)


@pytest.fixture(scope="module")
def onnx_engine(network, tmp_path_factory):
    return OnnxEngine(exported(network, tmp_path_factory.mktemp("transformer")))


@pytest.fixture(params=["torch", "onnx"])
def engine(request, network):
    return (
        TorchEngine(network) if request.param == "torch" else request.getfixturevalue("onnx_engine")
    )


@pytest.fixture
def tolerance(engine):
    return 1e-4 if isinstance(engine, TorchEngine) else 0.2


def forward_pass(network, sources, targets):
    """Each target token's log-probability and the likeliest token's, both [B, T]."""
    labels = torch.from_numpy(pad(targets))
    inside = torch.arange(labels.shape[1]) < torch.tensor([[len(one)] for one in targets])
    every = network(*teacher_forced(sources, targets))[0].log_softmax(2) * inside[..., None]
    return every.gather(2, labels[..., None])[..., 0].numpy(), every.amax(2).numpy()


def test_stepping_equals_the_forward_pass(network, engine, tolerance):
    expected = forward_pass(network, SOURCES, TARGETS)[0].sum(1)
    assert log_probs(engine, SOURCES, TARGETS) == pytest.approx(expected, abs=tolerance)


def test_attention_equals_the_forward_pass(network, engine, tolerance):
    expected = network(*teacher_forced(SOURCES, TARGETS))[1].numpy()
    found = Searcher(engine, DecodeConfig()).attention(SOURCES, TARGETS)
    for source, target, weights, whole in zip(SOURCES, TARGETS, found, expected, strict=True):
        assert weights == pytest.approx(whole[: len(target), : len(source)], abs=tolerance / 10)


def test_greedy_takes_the_likeliest_token_of_the_forward_pass(network, engine, tolerance):
    found = [one.tokens for one in greedy(engine, SOURCES, LIMITS)]
    chosen, best = forward_pass(network, SOURCES, found)
    assert chosen == pytest.approx(best, abs=tolerance / 4)


def test_the_cache_follows_its_hypothesis_through_a_beam_search(network, engine, tolerance):
    for source, beam in zip(SOURCES, beam_search(engine, SOURCES, LIMITS, 4), strict=True):
        expected = forward_pass(network, [source] * 4, [one.tokens for one in beam])[0].sum(1)
        assert [one.log_prob for one in beam] == pytest.approx(expected, abs=tolerance)


def test_the_engines_find_the_same_translations_but_for_near_ties(network, onnx_engine):
    exact, int8 = (beam_search(x, SOURCES, LIMITS, 4) for x in (TorchEngine(network), onnx_engine))
    assert np.mean([a[0].tokens == b[0].tokens for a, b in zip(exact, int8, strict=True)]) >= 0.8


def test_the_exported_graphs_ignore_neighbours_to_the_bit(onnx_engine):
    sources = [source for source in SOURCES if len(source) <= 16]
    alone = [beam_search(onnx_engine, [source], np.array([6]), 3)[0] for source in sources]
    assert beam_search(onnx_engine, sources, np.full(len(sources), 6), 3) == alone


def test_the_protocol_and_the_search_import_no_torch():
    code = "import sys, attnmt.decoding.searcher, attnmt.decoding.onnx_engine\n"
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)
