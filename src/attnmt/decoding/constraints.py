"""What every translation must obey, and how to steer a search that broke the rules."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attnmt.decoding.batch import Hypothesis
from attnmt.decoding.engine import Array
from attnmt.text.symbols import END, PAD, SLOT_IDS, START

_SLOTS = frozenset(SLOT_IDS)
_SPECIAL = _SLOTS | {PAD, START}
# What a slot that must be placed gains, in nats. Every complete hypothesis gains the same.
_ENCOURAGEMENT = 4.0


class Task(NamedTuple):
    """One sentence to decode.

    `shortest` and `longest` bound the target's tokens, END included. `phrase` is the number of
    tokens that make a repetition suspect. `required` holds the slots that must be placed.
    """

    source: list[int]
    shortest: int
    longest: int
    phrase: int
    required: frozenset[int] = frozenset()

    def allows(self, tokens: list[int]) -> bool:
        """Whether `tokens` ends, is long enough, has the right slots and does not loop."""
        if tokens[-1] != END or len(tokens) < self.shortest:
            return False
        distinct = set(tokens)
        if self.required or not distinct.isdisjoint(_SPECIAL):
            placed = [token for token in tokens if token in _SPECIAL]
            if len(placed) > len(set(placed)) or not self.required <= set(placed) <= {*self.source}:
                return False
        if len(tokens) - len(distinct) < 2:
            return True
        return _repeats(tokens, self.phrase) <= self.allowed_repeats()

    def allowed_repeats(self) -> int:
        """A translation may repeat itself about as much as its source does."""
        return max(_repeats(self.source, self.phrase // 2), 1 + len(self.source) // 12)


def _repeats(tokens: list[int], size: int) -> int:
    """How often the commonest phrase of `size` tokens occurs, or a shorter one runs on."""
    phrases = Counter(zip(*(tokens[shift:] for shift in range(size)), strict=False))
    stutters = sum(a == b == c for a, b, c in zip(tokens, tokens[1:], tokens[2:], strict=False))
    return max(*phrases.values(), 1 + stutters, 1)


class Steering:
    """Makes a beam search keep to `Task.allows`, as far as banning and favouring tokens can."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = tasks
        self.absent = [list(_SPECIAL.difference(task.source)) for task in tasks]
        self.repeats = [task.allowed_repeats() for task in tasks]

    def __call__(self, log_probs: Array, sentences: np.ndarray, paths: np.ndarray) -> None:
        banned: list[tuple[int, int]] = []
        wanted: list[tuple[int, int]] = []
        for row, (sentence, path) in enumerate(zip(sentences, paths.tolist(), strict=True)):
            task = self.tasks[sentence]
            tokens = [*self.absent[sentence], *_SLOTS.intersection(path)]
            tokens += _looping(path, task.phrase, self.repeats[sentence])
            if len(path) + 1 < task.shortest:
                tokens.append(END)
            banned += [(row, token) for token in tokens]
            wanted += [(row, token) for token in task.required.difference(path)]
        if wanted:
            log_probs[tuple(np.array(wanted).T)] += _ENCOURAGEMENT
        log_probs[tuple(np.array(banned).T)] = -np.inf

    @staticmethod
    def settle(task: Task, found: list[Hypothesis]) -> list[Hypothesis]:
        """The hypotheses that obey, or else all, with their true log-probabilities."""
        found = [one for one in found if task.allows(one.tokens)] or found
        return [
            Hypothesis(tokens, total - _ENCOURAGEMENT * len(task.required.intersection(tokens)))
            for tokens, total in found
        ]


def _looping(path: list[int], size: int, repeats: int) -> list[int]:
    """The tokens that would repeat a phrase once too often, if they came next."""
    last = path[-(size - 1) :]
    followers = Counter(
        path[at + size - 1]
        for at in range(len(path) - size + 1)
        if path[at] == last[0] and path[at : at + size - 1] == last
    )
    stutter = path[-1:] if path[-repeats - 1 :] == path[-1:] * (repeats + 1) else []
    return stutter + [token for token, times in followers.items() if times >= repeats]
