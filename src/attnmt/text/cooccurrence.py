"""Counts how often a source word and a target word occur in the same sentence pair."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class Cooccurrence(NamedTuple):
    """One entry for each source word and target word that share a pair.

    `source` and `target` are the words' numbers. The counts are of pairs: those with `both` words,
    those `with_source` and those `with_target`.
    """

    source: np.ndarray
    target: np.ndarray
    both: np.ndarray
    with_source: np.ndarray
    with_target: np.ndarray


def count_cooccurrence(sources: sparse.csr_array, targets: sparse.csr_array) -> Cooccurrence:
    """Each matrix is [pairs, words] with a one for each word, once; see `incidence`."""
    both = (sources.T @ targets).tocoo()
    source, target = both.row, both.col
    return Cooccurrence(source, target, both.data, sources.sum(0)[source], targets.sum(0)[target])


def incidence(words: np.ndarray, lengths: np.ndarray, size: int) -> sparse.csr_array:
    """[sentences, `size`]: which word is in which sentence, given all their words end to end."""
    ones = np.ones(len(words), np.float32)
    starts = np.r_[0, np.cumsum(lengths)]
    matrix = sparse.csr_array((ones, words, starts), (len(lengths), size), copy=True)
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
