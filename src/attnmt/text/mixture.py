"""The parts of the training data, and how often an epoch shows the pairs of each."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from attnmt.common.pairs import Part


def token_counts(parts: Sequence[Part], lengths: np.ndarray) -> list[int]:
    """The tokens of each part, given the `lengths` of all the pairs."""
    ends = np.cumsum([part.pairs for part in parts])
    return [int(piece.sum()) for piece in np.split(lengths, ends[:-1])]


def weigh(parts: Sequence[Part], lengths: np.ndarray, replay: float) -> list[Part]:
    """Give a weight to each part that has none. `lengths` has the target tokens of each pair.

    A role that has more text than the in-domain pairs gets a share that grows with the root of its
    size, as in temperature sampling (Arivazhagan et al., 2019), so that it does not drown them.
    A parent's pairs get the share `replay` of all tokens, as far as there are enough.
    """
    sizes = token_counts(parts, lengths)
    by_role: Counter[str] = Counter()
    for part, size in zip(parts, sizes, strict=True):
        by_role[part.role] += size
    weights = [
        part.weight or min(1.0, (by_role["in_domain"] / by_role[part.role]) ** 0.5) or 1.0
        for part in parts
    ]
    if parts[-1].role == "replay":
        others = np.dot(weights[:-1], sizes[:-1])
        weights[-1] = min(1.0, replay / (1 - replay) * others / sizes[-1])
    return [
        part._replace(weight=float(f"{weight:.3g}"))
        for part, weight in zip(parts, weights, strict=True)
    ]
