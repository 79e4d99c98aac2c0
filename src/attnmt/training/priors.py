"""Starts the embeddings from counts, which a second gives and training would take minutes to find.

Tokens with like neighbours get like vectors (Levy and Goldberg, 2014), and a source token starts
near the target tokens that it shares pairs with. V: vocabulary, D: width.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from attnmt.model.network import Network
from attnmt.text.cooccurrence import count_cooccurrence, incidence
from attnmt.training.batches import Split

_TOKENS_TO_COUNT = 2_000_000
_TRANSLATIONS = 2


@torch.no_grad()
def start_from_counts(network: Network, train: Split) -> None:
    """Initialise the embeddings. Half of the random start is kept, so that like tokens differ."""
    source, target = network.source_embedding.weight, network.target_embedding.weight
    for weight, ids in ((source, train.source), (target, train.target)):
        tokens = ids.joined(_rows_to_count(train))
        weight.copy_(0.5 * weight + weight.std() * _neighbour_vectors(tokens, *weight.shape))
    translations = likely_translations(*count_tokens(train, len(source), len(target)))
    source.copy_(0.5 * source + torch.from_numpy(translations @ target.numpy()))
    if network.config.attention == "multi_head" and network.config.residual:
        # So that a source token that is attended to votes for its translation from the first step.
        for name, weight in network.decoder.named_parameters():
            if name.endswith(("value.weight", "combine.weight")):
                weight.copy_(0.5 * weight + 0.7 * torch.eye(len(weight)))


def count_tokens(train: Split, *sizes: int) -> list[sparse.csr_array]:
    """For the source and the target, [pairs, V]: which tokens are in which pair."""
    rows = _rows_to_count(train)
    return [
        incidence(ids.joined(rows), ids.lengths[rows], size)
        for ids, size in zip((train.source, train.target), sizes, strict=True)
    ]


def _rows_to_count(train: Split) -> np.ndarray:
    lengths = train.source.lengths[::2] + train.target.lengths[::2]
    return 2 * np.arange(0, len(lengths), 1 + int(lengths.sum()) // _TOKENS_TO_COUNT)


def _neighbour_vectors(tokens: np.ndarray, size: int, width: int) -> Tensor:
    """[V, D], of unit variance: the main directions of each token's left and right neighbours."""
    ones = np.ones(len(tokens) - 1, np.float32)
    counts = sparse.coo_array((ones, (tokens[:-1], tokens[1:])), (size, size)).tocsr().tocoo()
    chance = counts.sum(1)[counts.row] * counts.sum(0)[counts.col] / len(tokens)
    # Positive pointwise mutual information, trusted less for a pair that is seen once or twice.
    counts.data = np.log(counts.data / chance).clip(0) * counts.data / (counts.data + 2)
    both = sparse.hstack([counts, counts.T], format="csr")
    both = sparse.diags_array(((both * both).sum(1) + 1) ** -0.5) @ both

    # Two rounds of subspace iteration, and a rotation that spreads the result over all features.
    basis = torch.randn(2 * size, width)
    for _ in range(2):
        basis = torch.linalg.qr(torch.from_numpy(both.T @ (both @ basis.numpy())))[0]
    rotation = torch.linalg.qr(torch.randn(width, basis.shape[1]))[0]
    vectors = torch.from_numpy(both @ basis.numpy()) @ rotation.T
    vectors -= vectors.mean(0)
    return vectors / vectors.std().clamp_min(1e-6)


def likely_translations(sources: sparse.csr_array, targets: sparse.csr_array) -> sparse.csr_array:
    """[source V, target V]: weights for each source token's likeliest translations.

    They sum to nearly one, or to less if no target token goes with it more than by chance.
    """
    counts = count_cooccurrence(sources, targets)
    scores = counts.both**2 / (counts.with_source + 1) / (counts.with_target + 1)
    order = np.lexsort((-scores, counts.source))
    ranks = np.arange(len(order)) - np.searchsorted(counts.source[order], counts.source[order])
    best = order[ranks < _TRANSLATIONS]
    shape = sources.shape[1], targets.shape[1]
    weights = sparse.csr_array((scores[best], (counts.source[best], counts.target[best])), shape)
    return sparse.diags_array(1 / (weights.sum(1) + 0.01)) @ weights
