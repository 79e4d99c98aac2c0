"""Runs the configured search over any number of sentences, in batches."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from attnmt.decoding.batch import Hypothesis, batches
from attnmt.decoding.beam import beam_search
from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.constraints import ConstraintProcessor, Task
from attnmt.decoding.engine import Engine
from attnmt.decoding.greedy import force, greedy, sample

# The width that an engine's `batch_tokens` allows for.
_USUAL_BEAM = 5


class Searcher:
    """Translates, scores and aligns token ids. Results come in the order of their inputs."""

    def __init__(self, engine: Engine, config: DecodeConfig) -> None:
        self.engine, self.config = engine, config

    def search(self, tasks: Sequence[Task], draw: int = 0, scored: bool = True) -> list[Hypothesis]:
        """Each task's best translation, unconstrained. When sampling, each `draw` gives another.

        Unless `scored`, greedy search leaves log-probabilities as NaN.
        """
        run = partial(self._unconstrained, draw=draw, scored=scored)
        return self._in_batches(tasks, run, cost=max(1, self.config.beam / _USUAL_BEAM))

    def constrained(
        self, tasks: Sequence[Task], width: int, prune: bool = False
    ) -> list[list[Hypothesis]]:
        """Each task's translations, best first, from a beam search that keeps its constraints.

        With `prune` it is faster, and only the best is worth having.
        """

        def run(some: Sequence[Task]) -> list[list[Hypothesis]]:
            penalty, processor = self.config.length_penalty, ConstraintProcessor(self.engine, some)
            found = beam_search(
                self.engine, *_sources_and_limits(some), width, penalty, prune, processor
            )
            return list(map(processor.finalise, some, found, strict=True))

        return self._in_batches(tasks, run, cost=max(1, width / (_USUAL_BEAM if prune else 2)))

    def score(self, sources: Sequence[list[int]], targets: Sequence[list[int]]) -> list[Hypothesis]:
        """Each target with its log-probability, by forced decoding."""

        def run(some: Sequence[tuple[list[int], list[int]]]) -> list[Hypothesis]:
            return force(self.engine, [pair[0] for pair in some], [pair[1] for pair in some])

        return self._in_batches(list(zip(sources, targets, strict=True)), run)

    def attention(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[np.ndarray]:
        """Each pair's cross-attention weights [target tokens, source tokens]."""

        def run(some: Sequence[tuple[list[int], list[int]]]) -> list[np.ndarray]:
            sizes = np.array([(len(target), len(source)) for source, target in some])
            weights = self.engine.array(np.zeros((len(some), *sizes.max(0)), np.float32))
            force(self.engine, [pair[0] for pair in some], [pair[1] for pair in some], weights)
            each = zip(self.engine.numpy(weights), sizes, strict=True)
            return [one[:t, :s] for one, (t, s) in each]

        return self._in_batches(list(zip(sources, targets, strict=True)), run)

    def _unconstrained(self, tasks: Sequence[Task], draw: int, scored: bool) -> list[Hypothesis]:
        config, inputs = self.config, _sources_and_limits(tasks)
        if config.temperature:
            return sample(self.engine, *inputs, config.temperature, config.seed * 1000 + draw)
        if config.beam == 1:
            return greedy(self.engine, *inputs, scored)
        found = beam_search(
            self.engine, *inputs, config.beam, config.length_penalty, prune=not config.exact
        )
        return [hypotheses[0] for hypotheses in found]

    def _in_batches[T](
        self, items: Sequence, run: Callable[[list], list[T]], cost: float = 1
    ) -> list[T]:
        """Run batches of items, each a tuple that starts with its source, and restore the order.

        An item counts `cost` times against the engine's batch size.
        """
        results: dict[int, T] = {}
        for rows in batches([item[0] for item in items], int(self.engine.batch_tokens / cost)):
            results.update(zip(rows, run([items[row] for row in rows]), strict=True))
        return [results[row] for row in range(len(items))]


def _sources_and_limits(tasks: Sequence[Task]) -> tuple[list[list[int]], np.ndarray]:
    return [task.source for task in tasks], np.array([task.max_length for task in tasks])
