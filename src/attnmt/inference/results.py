"""What a translation comes with, beyond its text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

# Why a translation may be wrong.
DOUBTS = {
    "already_translated": "kept as it is, being in the target language",
    "cut": "cut at the length limit",
    "loop": "the model began to repeat itself",
    "low_score": "a very low score",
    "uncovered": "source words may be left out",
}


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

    `doubts` has the keys of DOUBTS that apply to any of its sentences.
    """

    text: str
    score: float
    attention: Attention | None = field(default=None, compare=False)
    doubts: tuple[str, ...] = ()

    @property
    def cut(self) -> bool:
        """Whether a part of it reached the length limit before the model had ended it."""
        return "cut" in self.doubts


class DoubtSummary:
    """Counts the doubts about many lines, and keeps the first line numbers of each."""

    def __init__(self, shown: int = 10) -> None:
        self._shown = shown
        self._lines: dict[str, list[str]] = {}
        self._counts: Counter[str] = Counter()
        self._read = 0

    def add(self, translations: Iterable[Translation], labels: Iterable[str] = ()) -> None:
        """`labels` name the translations, which are otherwise numbered."""
        labels = iter(labels)
        for translation in translations:
            self._read += 1
            label = next(labels, None)
            for doubt in translation.doubts:
                self._counts[doubt] += 1
                if self._counts[doubt] <= self._shown:
                    self._lines.setdefault(doubt, []).append(label or str(self._read))

    def text(self, unit: str = "line") -> str:
        """One line for each kind of doubt, or nothing if there is none."""
        rows = []
        for doubt, lines in sorted(self._lines.items()):
            more = self._counts[doubt] - len(lines)
            numbers = ", ".join(lines) + (f" and {more:,} more" if more else "")
            rows.append(f"  {DOUBTS[doubt]}: {unit}{'s' * (len(lines) > 1)} {numbers}")
        return "\n".join(["check these translations:", *rows]) if rows else ""
