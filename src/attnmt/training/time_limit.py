"""Chooses the width and the budget that make the most of a given time on this machine."""

import math
import time
from pathlib import Path

import numpy as np

from attnmt.errors import UserError
from attnmt.model.config import ModelSettings
from attnmt.training.config import TrainConfig
from attnmt.training.fit import Speed, Training
from attnmt.training.recipe import CPU_WIDTH

# The best width, by the target tokens that a network of CPU_WIDTH would get through in the time.
# It grows with their fourth root, as a network and its data should grow alike.
_WIDTHS = {0: 128, 6e6: CPU_WIDTH, 60e6: 256, 250e6: 384, 1e9: 512}
# A token costs about this power of the width. The choice is then timed, so it need not be exact.
_COST_POWER = 1.6
# A validation, in float32 and with a search, costs as much as training on this many of its tokens.
_VALIDATION_COST = 1.5
_MOST_VALIDATION_SHARE = 0.05
# Starting each stage, exporting, drawing and registering, in units of the time to import torch.
_OTHER_STAGES = 9
_FEWEST_STEPS, _USEFUL_STEPS = 20, 500


def fit_to_deadline(
    tokenized: Path,
    model: ModelSettings,
    config: TrainConfig,
    deadline: float,
    import_seconds: float,
    choose_width: bool,
) -> dict[str, int | None]:
    """Values by `section.key` with which the stages from `train` on end at about `deadline`.

    That is a time of `time.monotonic`. `import_seconds` tells how quick this machine is at the
    stages' fixed work.
    """

    def available() -> float:
        return deadline - time.monotonic() - _OTHER_STAGES * import_seconds

    def timed(width: int | None, batch_tokens: int, share: float) -> tuple[Training, Speed]:
        budget = {"steps": 10**6, "epochs": None, "batch_tokens": batch_tokens}
        settings = model.model_copy(update={"width": width})
        training = Training(tokenized, settings, config.model_copy(update=budget), Path())
        return training, training.measure(float(np.clip(share * available(), 0.5, 20)))

    training, speed = timed(CPU_WIDTH if choose_width else model.width, 2000, 0.005)
    recipe, width = training.recipe, training.model.width
    tokens = max(0, available() * 2000 / speed.step)
    if choose_width:
        width = min(recipe.widest, max(wide for least, wide in _WIDTHS.items() if least <= tokens))
        width = model.model_copy(update={"width": None}).sized(width).width
        tokens *= (CPU_WIDTH / width) ** _COST_POWER
    batch_tokens = recipe.batch_tokens(min(tokens, recipe.most_epochs * recipe.epoch_tokens), width)

    _, speed = timed(width, batch_tokens, 0.02)
    validation = _VALIDATION_COST * speed.validation_tokens / batch_tokens * speed.step
    seconds = available() - speed.setup - 2 * validation  # `evaluate` translates the test set.
    affordable = int(_MOST_VALIDATION_SHARE * seconds / validation)
    validations = int(np.clip(affordable, 2, TrainConfig().validations))
    steps = int((seconds - validations * validation) / speed.step)
    if steps < _FEWEST_STEPS:
        minutes = math.ceil((_USEFUL_STEPS - steps) * speed.step / 60)
        raise UserError(
            f"--minutes is too short: the other stages leave no time to train. Try {minutes} more "
            "minutes; the stages that have run are kept"
        )
    useful = math.ceil(recipe.most_epochs * recipe.epoch_steps(config, batch_tokens))
    return ({"model.width": width} if choose_width else {}) | {
        "train.steps": min(steps, useful),
        "train.epochs": None,
        "train.batch_tokens": batch_tokens,
        "train.validations": validations,
    }
