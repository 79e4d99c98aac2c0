import os
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from attnmt.decoding.batch import batches
from attnmt.decoding.beam import beam_search
from attnmt.decoding.onnx_engine import OnnxEngine
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.export.quantise import quantise
from attnmt.export.tracing import Function, trace
from attnmt.model.onnx_format import ENCODE, NORMALISE, STEP
from tests.model.samples import SOURCES, TARGETS, exported, log_probs, random_network
from tests.model.variants import VARIANTS

GRAPHS = ENCODE, STEP, NORMALISE
# An export takes seconds. These hold every cell, and every shape of memory and state.
SPANNING = {"default", "rnn", "convolutional", "none", "summary", "bahdanau", "general"}
every_variant = pytest.mark.parametrize(
    "name", [x if x in SPANNING else pytest.param(x, marks=pytest.mark.slow) for x in VARIANTS]
)


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda name: exported(random_network(name), tmp_path_factory.mktemp(name)))


def operators(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)


@every_variant
def test_the_graphs_follow_torch(name, folder_of):
    expected = log_probs(TorchEngine(random_network(name)), SOURCES, TARGETS)
    found = log_probs(OnnxEngine(folder_of(name)), SOURCES, TARGETS)
    assert found == pytest.approx(expected, abs=0.15)


@every_variant
def test_the_graphs_ignore_neighbours_to_the_bit(name, folder_of):
    engine = OnnxEngine(folder_of(name))
    assert {1, 16} <= set(map(len, SOURCES))  # The shortest source, and one with no padding.
    for rows in batches(SOURCES, 1000):
        some = [SOURCES[row] for row in rows]
        alone = [beam_search(engine, [source], np.array([6]), 3)[0] for source in some]
        assert beam_search(engine, some, np.full(len(some), 6), 3) == alone


@pytest.mark.parametrize(
    ("name", "operator"), [("default", "DynamicQuantizeLSTM"), ("bahdanau", "GRU"), ("rnn", "RNN")]
)
def test_each_direction_of_a_recurrent_layer_is_one_operator(name, operator, folder_of):
    assert operators(folder_of(name) / ENCODE)[operator] == 2


def test_products_with_weights_are_int8_or_tables_however_wide(tmp_path):
    exported(random_network("default", width=640), tmp_path)
    encode, step = operators(tmp_path / ENCODE), operators(tmp_path / STEP)
    assert (encode["MatMulIntegerToFloat"], encode["MatMul"], encode["Gemm"]) == (2, 0, 0)
    # In float32: the two blocks' attention, and the table of each token's input to the LSTM.
    assert (step["MatMulIntegerToFloat"], step["MatMul"], step["Gemm"]) == (10, 4, 1)
    graph = onnx.load(tmp_path / STEP).graph
    (table,) = (node.output[0] for node in graph.node if node.op_type == "Gemm")
    assert [table, "tokens"] in [list(node.input) for node in graph.node]


def test_a_large_matrix_that_is_used_twice_is_int8_both_times():
    layer, inputs = torch.nn.Linear(640, 640, bias=False), {"x": torch.ones(2, 3, 640)}
    (model,) = trace(layer, [Function(lambda x: (layer(layer(x)),), inputs, [[0, 1]], ["y"])])
    quantise(model, [inputs], set())
    assert [x.op_type for x in model.graph.node] == ["QuantizeLinear", "MatMulIntegerToFloat"] * 2


@pytest.mark.parametrize("file", GRAPHS)
def test_inputs_and_outputs_have_the_names_of_format_1(file, folder_of, tiny_model):
    new, old = (onnx.load(folder / file).graph for folder in (folder_of("default"), tiny_model))
    assert [x.name for x in (*new.input, *new.output)] == [
        x.name for x in (*old.input, *old.output)
    ]


@pytest.mark.parametrize("file", GRAPHS)
def test_the_files_hold_no_paths_or_metadata(file, folder_of):
    raw = (folder_of("default") / file).read_bytes()
    assert not [word for word in (b".py", b"attnmt", b"torch", b"onnxscript") if word in raw]


def test_another_process_writes_the_same_bytes_and_prints_nothing(folder_of, tmp_path):
    code = (
        "import pathlib, sys; from tests.model.samples import exported, random_network\n"
        "exported(random_network('default'), pathlib.Path(sys.argv[1]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "2"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    for file in GRAPHS:
        assert (tmp_path / file).read_bytes() == (folder_of("default") / file).read_bytes()
