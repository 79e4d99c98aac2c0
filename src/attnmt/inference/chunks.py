"""Shares a list of texts out among threads."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

# A line costs about as much as this many characters, on top of its own.
_LINE_COST = 8
# Less than this is not worth a thread.
_SMALLEST = 450


def in_chunks[T](
    texts: Sequence[str], run: Callable[[list[int]], list[T]], workers: int, size: int
) -> list[T]:
    """`run` on the rows of each chunk, with the results back in the texts' order.

    Texts of similar length make a round, and are dealt out to its chunks like cards, so that the
    workers finish together. A chunk has at most about `size` characters.
    """
    costs = np.fromiter(map(len, texts), np.int64) + _LINE_COST
    total = int(costs.sum())
    hands = max(1, min(workers, total // _SMALLEST, len(texts)))
    rounds = math.ceil(total / (size * hands))
    if hands * rounds < 2:
        return run(list(range(len(texts))))
    order = np.argsort(-costs, kind="stable")
    cuts = np.searchsorted(costs[order].cumsum(), np.arange(1, rounds) * total / rounds)
    chunks = [rows[hand::hands] for rows in np.split(order, cuts) for hand in range(hands)]
    with ThreadPoolExecutor(workers) as pool:
        parts = pool.map(run, (rows.tolist() for rows in chunks))
        found = [result for part in parts for result in part]
    return [found[place] for place in np.argsort(np.concatenate(chunks)).tolist()]
