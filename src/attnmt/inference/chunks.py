"""Shares a list of texts out among threads."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

T = TypeVar("T")

# A line costs about as much as this many characters, on top of its own.
_LINE_COST = 8
# Less than this is not worth a thread.
_SMALLEST = 450


def in_chunks(
    texts: Sequence[str], run: Callable[[list[int]], list[T]], workers: int, size: int
) -> list[T]:
    """`run` on the rows of each chunk, with the results back in the texts' order.

    Chunks hold texts of similar length, and equal shares of at most about `size` characters, so
    that the workers finish together.
    """
    costs = np.fromiter(map(len, texts), np.int64) + _LINE_COST
    total = int(costs.sum())
    count = min(workers * math.ceil(total / (size * workers)), total // _SMALLEST)
    if count < 2:
        return run(list(range(len(texts))))
    order = np.argsort(-costs, kind="stable")
    cuts = np.searchsorted(costs[order].cumsum(), np.arange(1, count) * total / count)
    with ThreadPoolExecutor(workers) as pool:
        parts = pool.map(run, (rows.tolist() for rows in np.split(order, cuts)))
        found = [result for part in parts for result in part]
    return [found[place] for place in np.argsort(order).tolist()]
