"""What a translation comes with, beyond its text."""

from dataclasses import dataclass, field

import numpy as np

CUT = "a translation was cut at the length limit"


@dataclass(frozen=True)
class Attention:
    """`weights[t, s]`: the share of target word t's attention that went to source word s."""

    source: list[str]
    target: list[str]
    weights: np.ndarray

    @property
    def alignment(self) -> list[tuple[int, int]]:
        """(source word, target word) for each target word and the source word it read most."""
        if not self.weights.size:
            return []
        return [(int(source), target) for target, source in enumerate(self.weights.argmax(1))]


@dataclass(frozen=True)
class Translation:
    """One translation of one line. `score` is the mean log-probability of its tokens.

    `cut`: a part of it reached the length limit before the model had ended it.
    """

    text: str
    score: float
    attention: Attention | None = field(default=None, compare=False)
    cut: bool = False
