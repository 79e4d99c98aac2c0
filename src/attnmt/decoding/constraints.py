"""The constraints on a translation, and how a beam search enforces them.

A translation must end, be long enough, copy its placeholders once each, and not loop.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from attnmt.decoding.batch import Hypothesis
from attnmt.decoding.engine import Engine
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
    Its tasks are of one model, so they share an `ngram_size`.
    """

    def __init__(self, engine: Engine, tasks: Sequence[Task]) -> None:
        self.engine, self.ngram_size = engine, tasks[0].ngram_size
        bias = np.zeros((len(tasks), PLACEHOLDER_IDS.stop), np.float32)
        for row, task in zip(bias, tasks, strict=True):
            row[list(task.required)] = _PLACEHOLDER_BONUS
            row[list(_SPECIAL.difference(task.source))] = -np.inf
        bounds = [(task.min_length, task.allowed_repeats()) for task in tasks]
        self.bias, self.bounds = engine.array(bias), engine.array(np.array(bounds))

    def __call__(self, log_probs: Array, sentences: Array, prefixes: Array) -> None:
        """Edit `log_probs` [N, V], given each hypothesis's sentence [N] and tokens [N, T]."""
        xp, (count, length) = self.engine.xp, prefixes.shape
        rows = xp.arange(count, device=self.engine.device)[:, None]
        bounds = self.bounds[sentences]
        placed = (prefixes >= PLACEHOLDER_IDS.start) & (prefixes < PLACEHOLDER_IDS.stop)
        # PAD, which is 0, is always banned, so it stands wherever nothing else is.
        banned = [placed * prefixes, (length + 1 < bounds[:, :1]) * END]
        banned += self._repeating(prefixes, rows, bounds[:, 1:])
        log_probs[:, : PLACEHOLDER_IDS.stop] += self.bias[sentences]
        log_probs[rows, xp.concatenate(banned, 1)] = self.bias[0, PAD]

    def _repeating(self, prefixes: Array, rows: Array, repeats: Array) -> Iterator[Array]:
        """The tokens [N, ...] that would make a phrase, or one token in a row, pass `repeats`."""
        length, last = prefixes.shape[1], prefixes[:, -1:]
        columns = self.engine.xp.arange(length, device=self.engine.device)
        run = ((prefixes == last) & (columns >= length - repeats)).sum(1)[:, None]
        yield (run == repeats) * last
        if (phrases := length - self.ngram_size + 1) > 0:
            # What followed the last tokens before, sorted so that equal ones are neighbours.
            followers = prefixes[:, -phrases:]
            for at in range(self.ngram_size - 1):
                same = prefixes[:, at : at + phrases] == prefixes[:, phrases + at, None]
                followers = followers * same
            followers = followers[rows, followers.argsort()]
            ahead = columns[:phrases] + repeats - 1
            yield followers * ((ahead < phrases) & (followers == followers[rows, ahead % phrases]))

    @staticmethod
    def finalise(task: Task, found: list[Hypothesis]) -> list[Hypothesis]:
        """Keep the hypotheses that meet the constraints, or else all, and take the bonus back."""
        found = [one for one in found if task.allows(one.tokens)] or found
        return [
            Hypothesis(tokens, total - _PLACEHOLDER_BONUS * len(task.required.intersection(tokens)))
            for tokens, total in found
        ]
