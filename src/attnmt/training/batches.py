"""Batches of similar lengths, as a pure function of the step number, so that resuming is exact."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from attnmt.common.pairs import Part, read_parts
from attnmt.text.ids import Ids
from attnmt.text.symbols import PAD, START
from attnmt.training.noise import Noise

# Kernels are compiled and cached per shape, so sizes are rounded to keep the shapes few.
_ROW_MULTIPLE = 8


class Batch(NamedTuple):
    """source [B, S], previous [B, T]; `positions` indexes the N unpadded of B x T, labels [N].

    `tokens`: the target tokens of the whole step, over all ranks.
    """

    source: Tensor
    previous: Tensor
    positions: Tensor
    labels: Tensor
    tokens: int

    def pin_memory(self) -> Batch:
        source, previous, positions, labels = (x.pin_memory() for x in self[:4])
        return Batch(source, previous, positions, labels, self.tokens)


class Split:
    """The token ids of one split. Only train has `parts`."""

    def __init__(self, folder: Path, name: str) -> None:
        self.source, self.target = Ids(folder / f"{name}.source"), Ids(folder / f"{name}.target")
        self.parts: list[Part] = read_parts(folder) if name == "train" else []

    def group(self, rows: np.ndarray, tokens: int) -> list[np.ndarray]:
        """Cut `rows` into batches of about `tokens` target tokens, with little padding."""
        source, target = self.source.lengths[rows], self.target.lengths[rows]
        # Source lengths run up and down in turn, so a batch that spans two target lengths is even.
        band = target // 2
        order = np.lexsort((np.where(band % 2, -source, source), band))
        rows, cost = rows[order], np.cumsum(np.maximum(target, source // 2)[order])
        batches, start = [], 0
        while start < len(rows):
            size = int(np.searchsorted(cost, (cost[start - 1] if start else 0) + tokens)) - start
            if size > 2 * _ROW_MULTIPLE:
                size = round(size / _ROW_MULTIPLE) * _ROW_MULTIPLE
            batches.append(rows[start : start + max(size, 1)])
            start += max(size, 1)
        return batches

    def batch(
        self,
        rows: np.ndarray,
        rank: int = 0,
        ranks: int = 1,
        noise: tuple[Noise, Noise, np.random.Generator] | None = None,
    ) -> Batch:
        """This rank's share. One left without a sentence gets a dummy one with no labels."""
        own = rows[rank::ranks]
        filled = own if len(own) else rows[:1]
        source = self.source.padded(filled)
        target = shown = self.target.padded(filled)
        if noise:
            of_source, of_target, rng = noise
            source = of_source.hide(of_source.resegment(source, rng), rng)
            target = of_target.resegment(target, rng)
            shown = of_target.hide(target, rng)
        previous = np.pad(shown[:, :-1], ((0, 0), (1, 0)), constant_values=START)
        positions = np.flatnonzero(target[: len(own)] != PAD)
        arrays = source, previous, positions, target.ravel()[positions]
        source_, previous_, positions_, labels = map(torch.from_numpy, arrays)
        return Batch(source_, previous_, positions_, labels, int(self.target.lengths[rows].sum()))


class Schedule:
    """The order of batches.

    An epoch has each pair as often as its part's weight says, on average. At the rate `augment`,
    the pair's variant takes its place.
    """

    def __init__(self, split: Split, tokens: int, augment: float, seed: int) -> None:
        self.split, self.tokens, self.augment, self.seed = split, tokens, augment, seed

    def epoch(self, number: int) -> list[np.ndarray]:
        rng = np.random.default_rng([self.seed, number])
        chosen, start = [], 0
        for part in self.split.parts:
            count = max(1, round(part.pairs * (part.weight or 1)))
            chosen.append(start + np.resize(rng.permutation(part.pairs), count))
            start += part.pairs
        pairs = rng.permutation(np.concatenate(chosen)) if chosen[1:] else chosen[0]
        rows = 2 * pairs + (rng.random(len(pairs)) < self.augment)
        batches = self.split.group(rows, self.tokens)
        return [batches[index] for index in rng.permutation(len(batches))]

    def from_step(
        self, step: int, rank: int = 0, ranks: int = 1, noise: tuple[Noise, Noise] | None = None
    ) -> Iterator[Batch]:
        for number in count():
            batches = self.epoch(number)
            for place, rows in enumerate(batches[step:], step):
                rng = np.random.default_rng([self.seed, number, place, rank + 1])
                yield self.split.batch(rows, rank, ranks, noise and (*noise, rng))
            step = max(0, step - len(batches))
