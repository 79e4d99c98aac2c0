"""Fills in the settings that were left null, to suit the corpus, the budget and the device."""

from dataclasses import dataclass

import numpy as np

from attnmt.model.config import ModelConfig, ModelSettings
from attnmt.training.batches import Schedule, Split
from attnmt.training.config import TrainConfig

# Target tokens to train on with a CPU, by those in the corpus. Two fast cores get through the first
# in ten minutes, and through the second in half an hour. On a corpus of a million, half as many
# again gained nothing.
_BUDGETS = {1_500_000: 15_000_000, 6_000_000: 42_000_000}
_FEWEST_EPOCHS, MOST_EPOCHS = 2, 40
_FEWEST_STEPS = 300
CPU_WIDTH = 192
# The widest network that a corpus of so many target tokens can fill.
_WIDTHS = {0: CPU_WIDTH, 1_000_000: 256, 4_000_000: 384, 20_000_000: 512}
# By a GPU's gigabytes, which also tell roughly how fast it is: the widest network, and how many
# times a CPU's budget it gets.
_GPUS = {0: (256, 2), 12: (384, 3), 32: (512, 4)}
# A generous bound on a GPU's memory for each target token of a batch and unit of width.
_BYTES_PER_UNIT = 1_000


def shortness(steps: int) -> float:
    """1 for a short training and 0 for a long one. Short ones want larger steps, less momentum."""
    return float(np.interp(steps, (1500, 3000), (1, 0)))


@dataclass(frozen=True)
class Recipe:
    """The choices for the training pairs `train`, on a GPU of `gigabytes` or, with 0, on a CPU."""

    train: Split
    gigabytes: float = 0
    fine_tuning: bool = False

    @property
    def epoch_tokens(self) -> int:
        return int(self.train.target.lengths[::2].sum())

    @property
    def widest(self) -> int:
        return _by_threshold(_WIDTHS, self.epoch_tokens)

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
        budget = np.interp(self.epoch_tokens, list(_BUDGETS), list(_BUDGETS.values()))
        budget *= _by_threshold(_GPUS, self.gigabytes)[1] if self.gigabytes else 1
        usual = float(np.clip(budget / self.epoch_tokens, _FEWEST_EPOCHS, MOST_EPOCHS))
        epochs = config.epochs or (usual / 4 if self.fine_tuning else usual)

        batch_tokens = config.batch_tokens or (
            self._for_device(2000, width)
            if config.steps
            else self.batch_tokens(epochs * self.epoch_tokens, width)
        )
        batches = self.epoch_steps(config, batch_tokens)
        steps = config.steps or max(round(epochs * batches), 1 if config.epochs else _FEWEST_STEPS)

        def by_epochs(*values: float) -> float:
            return round(float(np.interp(steps / batches, (3, 9, 30), values)), 3)

        muon = min(0.02, 2.4 / width) * (1 + 0.35 * shortness(steps))
        rate = {"muon": muon, "adam": min(0.005, 0.75 / width), "sgd": 0.3}
        chosen = {
            "learning_rate": round(rate[config.optimizer] * (0.3 if self.fine_tuning else 1), 5),
            "dropout": by_epochs(0.0, 0.1, 0.3),
            "weight_decay": 0.0 if config.optimizer == "sgd" else by_epochs(0.05, 0.1, 0.2),
        }
        chosen = {key: value for key, value in chosen.items() if getattr(config, key) is None}
        return config.model_copy(
            update={**chosen, "steps": steps, "epochs": None, "batch_tokens": batch_tokens}
        )


def _by_threshold[T](table: dict[int, T], value: float) -> T:
    """The entry of the highest key that `value` reaches."""
    return table[max(key for key in table if key <= value)]
