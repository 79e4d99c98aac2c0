"""Small random networks and sentences, for the tests of networks, search and export."""

import numpy as np
import torch

from attnmt.decoding.batch import pad
from attnmt.decoding.greedy import force
from attnmt.export.graphs import export
from attnmt.model.network import Network
from attnmt.text.symbols import END, START
from tests.model.variants import variant


def random_network(name, width=16):
    torch.manual_seed(0)
    return Network(variant(name, width), 30, 20).eval()


def sentences(count, longest, seed):
    rng = np.random.default_rng(seed)
    return [[*rng.integers(4, 20, rng.integers(longest)).tolist(), END] for _ in range(count)]


def teacher_forced(sources, targets):
    """The sources [B, S] and each target position's previous token [B, T]."""
    previous = [[START, *target[:-1]] for target in targets]
    return torch.from_numpy(pad(sources)), torch.from_numpy(pad(previous))


def log_probs(engine, sources, targets):
    return [one.log_prob for one in force(engine, sources, targets)]


SOURCES, TARGETS = sentences(30, 20, 5), sentences(30, 8, 6)


def exported(network, folder):
    export(network, folder, *teacher_forced(SOURCES, TARGETS))
    return folder
