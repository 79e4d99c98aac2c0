"""The constraints on a translation, and how a beam search enforces them.

A translation must end, be long enough, copy its placeholders once each, and not loop.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attnmt.decoding.batch import Hypothesis
from attnmt.model.protocol import Array
from attnmt.text.symbols import END, PAD, PLACEHOLDER_IDS, START

_PLACEHOLDERS = frozenset(PLACEHOLDER_IDS)
_SPECIAL = _PLACEHOLDERS | {PAD, START}
# The bonus for placing a required placeholder, in nats. Every complete hypothesis gains the same.
_PLACEHOLDER_BONUS = 4.0


class Task(NamedTuple):
    """One sentence to decode, with its constraints.

    `min_length` and `max_length` bound the target's tokens, END included. `ngram_size` is the
    number of tokens that make a repetition suspect. The `required` placeholders must appear.
    """

    source: list[int]
    min_length: int
    max_length: int
    ngram_size: int
    required: frozenset[int] = frozenset()

    def allows(self, tokens: list[int]) -> bool:
        """Whether `tokens` ends, is long enough, has the right placeholders and does not loop."""
        if tokens[-1] != END or len(tokens) < self.min_length:
            return False
        distinct = set(tokens)
        if self.required or not distinct.isdisjoint(_SPECIAL):
            placed = [token for token in tokens if token in _SPECIAL]
            if len(placed) > len(set(placed)) or not self.required <= set(placed) <= {*self.source}:
                return False
        return len(tokens) - len(distinct) < 2 or not self.loops(tokens)

    def loops(self, tokens: list[int]) -> bool:
        return _repeats(tokens, self.ngram_size) > self.allowed_repeats()

    def allowed_repeats(self) -> int:
        """How often a phrase may occur: once more than any does in the source."""
        return 1 + _repeats(self.source, self.ngram_size)


def _repeats(tokens: list[int], size: int) -> int:
    """How often the commonest phrase of `size` tokens occurs, or one token in a row."""
    phrases = Counter(zip(*(tokens[shift:] for shift in range(size)), strict=False))
    stutters = sum(a == b == c for a, b, c in zip(tokens, tokens[1:], tokens[2:], strict=False))
    return max([*phrases.values(), 2 + stutters if stutters else 1])


class ConstraintProcessor:
    """A logits processor that holds a beam search to `Task.allows`, as far as one can.

    It bans the tokens that would break a constraint, and gives required placeholders a bonus.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = tasks
        self.absent = [list(_SPECIAL.difference(task.source)) for task in tasks]
        self.repeats = [task.allowed_repeats() for task in tasks]

    def __call__(self, log_probs: Array, sentences: np.ndarray, prefixes: np.ndarray) -> None:
        """Edit `log_probs` [N, V], given each hypothesis's sentence [N] and tokens [N, T]."""
        banned: list[tuple[int, int]] = []
        missing: list[tuple[int, int]] = []
        for row, (sentence, prefix) in enumerate(zip(sentences, prefixes.tolist(), strict=True)):
            task = self.tasks[sentence]
            tokens = [*self.absent[sentence], *_PLACEHOLDERS.intersection(prefix)]
            tokens += _repeating_tokens(prefix, task.ngram_size, self.repeats[sentence])
            if len(prefix) + 1 < task.min_length:
                tokens.append(END)
            banned += [(row, token) for token in tokens]
            missing += [(row, token) for token in task.required.difference(prefix)]
        if missing:
            log_probs[tuple(np.array(missing).T)] += _PLACEHOLDER_BONUS
        log_probs[tuple(np.array(banned).T)] = -np.inf

    @staticmethod
    def finalise(task: Task, found: list[Hypothesis]) -> list[Hypothesis]:
        """Keep the hypotheses that meet the constraints, or else all, and take the bonus back."""
        found = [one for one in found if task.allows(one.tokens)] or found
        return [
            Hypothesis(tokens, total - _PLACEHOLDER_BONUS * len(task.required.intersection(tokens)))
            for tokens, total in found
        ]


def _repeating_tokens(prefix: list[int], size: int, repeats: int) -> list[int]:
    """The tokens that would repeat a phrase once too often, if they came next."""
    last = prefix[-(size - 1) :]
    followers = Counter(
        prefix[at + size - 1]
        for at in range(len(prefix) - size + 1)
        if prefix[at] == last[0] and prefix[at : at + size - 1] == last
    )
    stutter = prefix[-1:] if prefix[-repeats:] == prefix[-1:] * repeats else []
    return stutter + [token for token, times in followers.items() if times >= repeats]
