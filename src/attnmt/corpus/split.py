"""A split in which no sentence is on two sides."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from attnmt.corpus.config import CleanConfig
from attnmt.corpus.frames import DIRECTION

MIN_PAIRS = 100  # of a direction, below which nothing is held out
MAX_GROUP = 50  # different pairs; a larger group would swamp the side that it fell on


def held_out(pairs: pd.DataFrame, keys: pd.Series, config: CleanConfig) -> dict[str, np.ndarray]:
    """Which rows go to dev, and which to test. `keys` are their `sentence_keys`.

    Pairs that share a sentence form a group, and a group goes to one side as a whole. Its first
    pair's hash gives it a place between 0 and 1. Test is the low end of that line and dev the high
    end, so pairs that are added later move a group only by joining it to an earlier one.
    """
    sources, targets = pairs["source_hash"].to_numpy(), pairs["target_hash"].to_numpy()
    groups = _groups(keys, len(pairs))
    _, first_rows, labels = np.unique(groups, return_index=True, return_inverse=True)
    first = first_rows[labels]
    # The sum wraps around, and is the same in both directions.
    pair_hashes = sources + targets
    places = pair_hashes[first] / 2.0**64
    different = np.unique(pair_hashes, return_index=True)[1]
    small = np.bincount(labels[different], minlength=len(first_rows))[labels] <= MAX_GROUP
    sizes = pairs.groupby(DIRECTION)["source_hash"].transform("size").to_numpy()[first]
    return {
        "dev": small & (1 - places < _share(sizes, config.held_out_share, config.dev_pairs)),
        "test": small & (places < _share(sizes, config.held_out_share, config.test_pairs)),
    }


def sample(size: int, count: int, seed: int) -> np.ndarray:
    """Which `count` of `size` rows to keep. A smaller sample lies within a larger one."""
    return np.random.default_rng(seed).permutation(size) < count


def _groups(keys: pd.Series, rows: int) -> np.ndarray:
    """Each row's connected component, in the graph that joins each row to its sentences."""
    nodes, sentences = pd.factorize(keys.to_numpy())
    ends = (keys.index.to_numpy(), rows + nodes)
    edges = coo_array((np.ones(len(keys), bool), ends), shape=(rows + len(sentences),) * 2)
    return connected_components(edges, directed=False)[1][:rows]


def _share(sizes: np.ndarray, share: float, most: int) -> np.ndarray:
    """`share`, halved until it gives at most `most` pairs: in steps, so that it seldom changes."""
    if not share or not most:
        return np.zeros(len(sizes))
    halvings = np.ceil(np.log2(sizes * share / most)).clip(min=0)
    return np.where(sizes < MIN_PAIRS, 0, share / 2**halvings)
