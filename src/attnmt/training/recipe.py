"""Fills in the settings that were left null, to suit the corpus, the budget and the device."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from attnmt.model.config import ModelConfig, ModelSettings
from attnmt.text.mixture import token_counts
from attnmt.training.batches import Schedule, Split
from attnmt.training.config import TrainConfig

# Target tokens to train on with a CPU, by those in the corpus. Two fast cores get through the first
# in ten minutes, and through the second in half an hour. On a corpus of a million, half as many
# again gained nothing.
_BUDGETS = {1_500_000: 15_000_000, 6_000_000: 42_000_000}
_FEWEST_EPOCHS, MOST_EPOCHS = 2, 80
_FEWEST_STEPS = 300
# Past this many, a network may overfit before its budget is spent.
_MANY_REPEATS = 20
# From so few, a network can only learn the pairs by heart, which noise would hinder.
_TOY_TOKENS = 2_000
CPU_WIDTH = 192
# Of a training whose steps are given.
USUAL_BATCH_TOKENS = 2000
# The widest network that a corpus of so many target tokens can fill.
_WIDTHS = {0: CPU_WIDTH, 1_000_000: 256, 4_000_000: 384, 20_000_000: 512}
# By a GPU's gigabytes, which also tell roughly how fast it is: the widest network, and how many
# times a CPU's budget it gets.
_GPUS = {0: (256, 2), 12: (384, 3), 32: (512, 4)}
# A generous bound on a GPU's memory for each target token of a batch and unit of width.
_BYTES_PER_UNIT = 1_000


type Start = Literal["scratch", "transfer", "fine_tuning"]


class _Shares(NamedTuple):
    """Of the usual budget and learning rates; and the most `passes` over the in-domain pairs."""

    budget: float
    rate: float
    embedding_rate: float
    passes: int


# A parent's layers must move little, or what they know is lost. Embeddings have new words to learn.
_STARTS = {
    "scratch": _Shares(1, 1, 1, MOST_EPOCHS),
    "transfer": _Shares(1, 0.16, 0.8, 25),
    "fine_tuning": _Shares(0.25, 0.12, 0.72, 10),
}


def shortness(steps: int) -> float:
    """1 for a short training and 0 for a long one. Short ones want larger steps, less momentum."""
    return float(np.interp(steps, (1500, 3000), (1, 0)))


@dataclass(frozen=True)
class Recipe:
    """The choices for the training pairs `train`, on a GPU of `gigabytes` or, with 0, on a CPU."""

    train: Split
    gigabytes: float = 0
    start: Start = "scratch"

    @cached_property
    def _parts(self) -> list[tuple[str, int, float]]:
        """Each part's role, target tokens and weight."""
        parts = self.train.parts
        sizes = token_counts(parts, self.train.target.lengths[::2])
        return [(x.role, size, x.weight or 1) for x, size in zip(parts, sizes, strict=True)]

    @property
    def epoch_tokens(self) -> float:
        return sum(size * weight for _, size, weight in self._parts)

    @property
    def corpus_tokens(self) -> float:
        """The target tokens of the real pairs, and of the synthetic ones that an epoch shows."""
        return sum(
            size * min(1, weight) if role == "back_translated" else size
            for role, size, weight in self._parts
            if role != "replay"
        )

    @property
    def most_epochs(self) -> float:
        """The epochs past which more would not help, as the weightiest in-domain pairs tell."""
        weights = (weight for role, _, weight in self._parts if role == "in_domain")
        return _STARTS[self.start].passes / max(weights, default=1)

    @property
    def widest(self) -> int:
        return _by_threshold(_WIDTHS, self.corpus_tokens)

    def model(self, settings: ModelSettings) -> ModelConfig:
        affordable = _by_threshold(_GPUS, self.gigabytes)[0] if self.gigabytes else CPU_WIDTH
        return settings.sized(min(affordable, self.widest))

    def batch_tokens(self, tokens: float, width: int) -> int:
        """Batches grow with the root of the `tokens` to train on: a short run needs its steps."""
        return self._for_device(float(np.clip(0.9 * tokens**0.5, 500, 8000)), width)

    def _for_device(self, batch_tokens: float, width: int) -> int:
        if self.gigabytes:
            batch_tokens = min(2 * batch_tokens, self.gigabytes * 2**30 / _BYTES_PER_UNIT / width)
        return max(100, int(round(batch_tokens, -2)))

    def epoch_steps(self, config: TrainConfig, batch_tokens: int) -> int:
        return len(Schedule(self.train, batch_tokens, config.augment, config.seed).epoch(0))

    def complete(self, config: TrainConfig, width: int) -> TrainConfig:
        """Fill in each null, with `steps` for `epochs`. More epochs get more regularisation."""
        budget = np.interp(self.corpus_tokens, list(_BUDGETS), list(_BUDGETS.values()))
        budget *= _by_threshold(_GPUS, self.gigabytes)[1] if self.gigabytes else 1
        # Replayed pairs come on top of the budget, so the new domain gets as much as without them.
        new = sum(size * weight for role, size, weight in self._parts if role != "replay")
        shares = _STARTS[self.start]
        usual = shares.budget * max(float(budget) / new, _FEWEST_EPOCHS)
        epochs = config.epochs or min(usual, self.most_epochs)

        batch_tokens = config.batch_tokens or (
            self._for_device(USUAL_BATCH_TOKENS, width)
            if config.steps
            else self.batch_tokens(epochs * self.epoch_tokens, width)
        )
        batches = self.epoch_steps(config, batch_tokens)
        steps = config.steps or max(round(epochs * batches), 1 if config.epochs else _FEWEST_STEPS)

        # How often the training shows a typical one of its tokens.
        repeats = steps / batches * sum(n * w * w for _, n, w in self._parts) / self.epoch_tokens

        def by_epochs(*values: float) -> float:
            return round(float(np.interp(repeats, (3, 9, 30), values)), 3)

        noise = float(np.interp(repeats, (15, 60), (0, self.corpus_tokens > _TOY_TOKENS)))
        decays = config.optimizer != "sgd" and self.start == "scratch"
        muon = min(0.02, 2.4 / width) * (1 + 0.35 * shortness(steps))
        rate = {"muon": muon, "adam": min(0.005, 0.75 / width), "sgd": 0.3}
        chosen = {
            "learning_rate": round(rate[config.optimizer] * shares.rate, 5),
            "embedding_rate": round(shares.embedding_rate / shares.rate, 3),
            "dropout": by_epochs(0.0, 0.1, 0.3),
            "weight_decay": by_epochs(0.05, 0.1, 0.2) if decays else 0.0,
            "word_dropout": round(0.15 * noise, 3),
            "subword_dropout": round(0.1 * noise, 3),
            "averaging": 0.1 if repeats > _MANY_REPEATS else 0.0,
            "patience": math.ceil(config.validations / 3) if repeats > _MANY_REPEATS else 0,
        }
        chosen = {key: value for key, value in chosen.items() if getattr(config, key) is None}
        return config.model_copy(
            update={**chosen, "steps": steps, "epochs": None, "batch_tokens": batch_tokens}
        )


def _by_threshold[T](table: dict[int, T], value: float) -> T:
    """The entry of the highest key that `value` reaches."""
    return table[max(key for key in table if key <= value)]
