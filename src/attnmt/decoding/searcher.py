"""Chooses and batches the search for each sentence, and searches again if it broke the rules."""

from collections.abc import Callable, Sequence

import numpy as np

from attnmt.decoding.batch import Hypothesis, batches
from attnmt.decoding.beam import beam_search
from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.constraints import Steering, Task
from attnmt.decoding.engine import Engine
from attnmt.decoding.greedy import force, greedy, sample

_CAREFUL_WIDTH = 6


class Searcher:
    def __init__(self, engine: Engine, config: DecodeConfig) -> None:
        self.engine, self.config = engine, config

    def best(self, tasks: Sequence[Task], draw: int = 0, scored: bool = True) -> list[Hypothesis]:
        """Few sentences break a rule, so only those pay for a steered search."""
        found = self._each(tasks, lambda some: self._free(some, draw, scored))
        broken = [n for n, task in enumerate(tasks) if not task.allows(found[n].tokens)]
        again = self._steered([tasks[n] for n in broken], max(self.config.beam, _CAREFUL_WIDTH))
        for number, hypotheses in zip(broken, again, strict=True):
            found[number] = hypotheses[0]
        return found

    def others(self, tasks: Sequence[Task], count: int) -> list[list[Hypothesis]]:
        """Candidates for a list of `count`: further draws if sampling, else a wide beam's."""
        if self.config.temperature:
            draws = [self.best(tasks, draw) for draw in range(1, 2 * count)]
            return [list(found) for found in zip(*draws, strict=True)]
        return self._steered(tasks, max(self.config.beam, 2 * count))

    def score(self, sources: Sequence[list[int]], targets: Sequence[list[int]]) -> list[Hypothesis]:
        def run(some: Sequence[tuple[list[int], list[int]]]) -> list[Hypothesis]:
            return force(self.engine, [pair[0] for pair in some], [pair[1] for pair in some])

        return self._each(list(zip(sources, targets, strict=True)), run)

    def attention(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[np.ndarray]:
        """Each pair's weights [target tokens, source tokens]."""

        def run(some: Sequence[tuple[list[int], list[int]]]) -> list[np.ndarray]:
            sizes = np.array([(len(target), len(source)) for source, target in some])
            weights = np.zeros((len(some), *sizes.max(0)), np.float32)
            force(self.engine, [pair[0] for pair in some], [pair[1] for pair in some], weights)
            return [one[:t, :s] for one, (t, s) in zip(weights, sizes, strict=True)]

        return self._each(list(zip(sources, targets, strict=True)), run)

    def _free(self, tasks: Sequence[Task], draw: int, scored: bool) -> list[Hypothesis]:
        config, problem = self.config, _problem(tasks)
        if config.temperature:
            return sample(self.engine, *problem, config.temperature, config.seed * 1000 + draw)
        if config.beam == 1:
            return greedy(self.engine, *problem, scored)
        found = beam_search(
            self.engine, *problem, config.beam, config.length_penalty, prune=not config.exact
        )
        return [hypotheses[0] for hypotheses in found]

    def _steered(self, tasks: Sequence[Task], width: int) -> list[list[Hypothesis]]:
        def run(some: Sequence[Task]) -> list[list[Hypothesis]]:
            penalty, steer = self.config.length_penalty, Steering(some)
            found = beam_search(self.engine, *_problem(some), width, penalty, steer=steer)
            return [
                steer.settle(task, hypotheses) for task, hypotheses in zip(some, found, strict=True)
            ]

        return self._each(tasks, run, share=width / 2)

    def _each[T](
        self, items: Sequence, run: Callable[[list], list[T]], share: float = 1
    ) -> list[T]:
        """Run batches of items, each a tuple that starts with its source, and restore the order."""
        results: dict[int, T] = {}
        for rows in batches([item[0] for item in items], int(self.engine.batch_tokens / share)):
            results.update(zip(rows, run([items[row] for row in rows]), strict=True))
        return [results[row] for row in range(len(items))]


def _problem(tasks: Sequence[Task]) -> tuple[list[list[int]], np.ndarray]:
    return [task.source for task in tasks], np.array([task.longest for task in tasks])
