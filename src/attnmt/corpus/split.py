"""A split in which no sentence is on two sides."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from attnmt.corpus.config import CleanConfig
from attnmt.corpus.spool import Spool

MIN_PAIRS = 100  # of a direction, below which nothing is held out
MAX_GROUP = 50  # different pairs; a larger group would swamp the side that it fell on
_BUCKETS = 16  # of keys, of which one is in memory at a time


def find_groups(keys: Spool, kept: np.ndarray) -> np.ndarray:
    """The number of each `kept` row's group: those that share `sentence_keys`, even indirectly."""
    places, count = np.cumsum(kept, dtype=np.int32) - 1, int(kept.sum())
    groups = np.arange(count, dtype=np.int32)
    buckets = [Spool(keys.folder) for _ in range(_BUCKETS)]
    for chunk in keys.chunks():
        row, key = chunk["row"].to_numpy(), chunk["key"].to_numpy()
        numbers = np.where(kept[row], key % _BUCKETS, _BUCKETS)
        for number, bucket in enumerate(buckets):
            chosen = numbers == number
            bucket.append(pd.DataFrame({"place": places[row[chosen]], "key": key[chosen]}))
    for bucket in buckets:
        # An edge leads from each group that has a key to one of the groups that have it.
        ends, (sentences, different) = (
            groups[bucket.column("place")],
            pd.factorize(bucket.column("key")),
        )
        hubs = np.empty(len(different), np.int32)
        hubs[sentences] = ends
        edges = coo_array((np.ones(len(ends), bool), (ends, hubs[sentences])), shape=(count, count))
        count, merged = connected_components(edges, directed=False)
        groups = merged[groups]
    return groups


def held_out(
    hashes: np.ndarray, directions: np.ndarray, groups: np.ndarray, config: CleanConfig
) -> dict[str, np.ndarray]:
    """Which pairs go to dev, and which to test, given each one's hash, direction and group.

    A group goes to one side as a whole. Its first pair's hash gives it a place between 0 and 1.
    Test is the low end of that line and dev the high end, so pairs that are added later move a
    group only by joining it to an earlier one.
    """
    small = np.bincount(groups[~repeated(hashes)], minlength=groups.max() + 1) <= MAX_GROUP
    first = np.full(len(small), len(groups), np.int32)
    np.minimum.at(first, groups, np.arange(len(groups), dtype=np.int32))
    places, sizes = hashes[first] / 2.0**64, np.bincount(directions)
    dev = _share(sizes, config.held_out_share, config.dev_pairs)
    test = _share(sizes, config.held_out_share, config.test_pairs)
    return {
        "dev": (small & (1 - places < dev[directions[first]]))[groups],
        "test": (small & (places < test[directions[first]]))[groups],
    }


def repeated(hashes: np.ndarray) -> np.ndarray:
    """Which of the hashes came earlier too."""
    return pd.Series(hashes, copy=False).duplicated().to_numpy()


def sample(size: int, count: int, seed: int) -> np.ndarray:
    """Which `count` of `size` rows to keep. A smaller sample lies within a larger one."""
    return np.random.default_rng(seed).permutation(size) < count


def _share(sizes: np.ndarray, share: float, most: int) -> np.ndarray:
    """`share`, halved until it gives at most `most` pairs: in steps, so that it seldom changes."""
    if not share or not most:
        return np.zeros(len(sizes))
    halvings = np.ceil(np.log2(sizes * share / most)).clip(min=0)
    return np.where(sizes < MIN_PAIRS, 0, share / 2**halvings)
