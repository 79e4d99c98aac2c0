"""Fills in the settings that were left null, to suit the corpus and the budget."""

import numpy as np

from attnmt.training.batches import Schedule, Split
from attnmt.training.config import TrainConfig

# Target tokens to train on: about what two CPU cores get through in a quarter of an hour.
_BUDGET = 15_000_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 40
_FEWEST_STEPS = 300


def shortness(steps: int) -> float:
    """1 for a short training and 0 for a long one. Short ones want larger steps, less momentum."""
    return float(np.interp(steps, (1500, 3000), (1, 0)))


def complete(
    config: TrainConfig, train: Split, width: int, on_gpu: bool, fine_tuning: bool
) -> TrainConfig:
    """Fill in each null, with `steps` for `epochs`. More epochs get more regularisation."""
    per_epoch = int(train.target.lengths[::2].sum())
    usual = float(np.clip(_BUDGET / per_epoch, _FEWEST_EPOCHS, _MOST_EPOCHS))
    epochs = config.epochs or (usual / 4 if fine_tuning else usual)

    # Batches grow with the root of the training's length: a short one needs its steps.
    fitting = (
        2000 if config.steps else np.clip(round(0.9 * (epochs * per_epoch) ** 0.5, -2), 500, 8000)
    )
    batch_tokens = config.batch_tokens or int(fitting) * (2 if on_gpu else 1)
    batches = len(Schedule(train, batch_tokens, config.augment, config.seed).epoch(0))
    steps = config.steps or max(round(epochs * batches), 1 if config.epochs else _FEWEST_STEPS)

    def by_epochs(*values: float) -> float:
        return round(float(np.interp(steps / batches, (3, 9, 30), values)), 3)

    muon = min(0.02, 2.4 / width) * (1 + 0.35 * shortness(steps))
    rate = {"muon": muon, "adam": min(0.005, 0.75 / width), "sgd": 0.3}
    chosen = {
        "learning_rate": round(rate[config.optimizer] * (0.3 if fine_tuning else 1), 5),
        "dropout": by_epochs(0.0, 0.1, 0.3),
        "weight_decay": 0.0 if config.optimizer == "sgd" else by_epochs(0.05, 0.1, 0.2),
    }
    chosen = {key: value for key, value in chosen.items() if getattr(config, key) is None}
    return config.model_copy(
        update={**chosen, "steps": steps, "epochs": None, "batch_tokens": batch_tokens}
    )
