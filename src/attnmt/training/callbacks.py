"""What happens around the training steps: Lightning callbacks, and the logger."""

import math
import signal
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only
from torch import Tensor
from tqdm import tqdm

from attnmt.errors import UserError
from attnmt.model.bundle import best_validation
from attnmt.training.module import TranslationModule

type Row = dict[str, float]

_COLUMNS = ("train_loss", "train_accuracy", "dev_loss", "dev_accuracy", "dev_bleu", "dev_chrf")
# Reading a tensor makes the host wait for a GPU, so that is done only this often.
_READ_EVERY = 25
# The first steps also load and compile kernels, so they are not timed.
_UNTIMED_STEPS = 3


class HistoryLogger(Logger):
    """Keeps a row for each validation, which the model folder gets, and passes it to `report`."""

    name, version = "history", 0

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.report: Callable[[Row], None] | None = None

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        assert step is not None
        figures = {name: round(metrics[name], 4) for name in _COLUMNS if name in metrics}
        self.add({"step": step, "epoch": round(metrics["epoch"], 2), **figures})

    def add(self, row: Row) -> None:
        self.rows.append(row)
        if self.report:
            self.report(row)

    def log_hyperparams(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: the model folder has the params."""


class EvenValidation(pl.Callback):
    """Validates `count` times, the last at the end, which no fixed interval may do."""

    def __init__(self, count: int) -> None:
        self.count = count

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        step, steps = module.step, module.steps
        due = step * self.count // steps > (step - 1) * self.count // steps
        trainer.val_check_batch = 1 if due else steps + 1


class Averaging(pl.Callback):
    """Keeps a moving average of the weights, over about the last `share` of the steps so far.

    Validation, and so `BestWeights`, sees the average in place of the weights.
    """

    def __init__(self, share: float) -> None:
        self.share = share
        self.weights: list[Tensor] = []
        self._live: list[Tensor] = []

    def on_fit_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._live = [weight.detach() for weight in module.parameters()] if self.share else []
        self.weights = [weight.clone() for weight in self._live]

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        if self.weights:
            torch._foreach_lerp_(self.weights, self._live, 1 / (1 + self.share * module.step))

    def on_validation_start(self, *_: Any) -> None:
        self._swap()

    def on_validation_end(self, *_: Any) -> None:
        self._swap()

    def _swap(self) -> None:
        for average, weight in zip(self.weights, self._live, strict=True):
            held = weight.clone()
            weight.copy_(average)
            average.copy_(held)


class EarlyStopping(pl.Callback):
    """Ends the training once `patience` validations have passed since the best. 0 never does."""

    def __init__(self, history: HistoryLogger, patience: int) -> None:
        self.history, self.patience = history, patience

    def _is_due(self, trainer: pl.Trainer) -> bool:
        rows = self.history.rows  # Only rank 0 has them all.
        since = len(rows) - 1 - rows.index(best_validation(rows)) if rows else 0
        return bool(self.patience) and trainer.strategy.broadcast(since >= self.patience)

    def on_fit_start(self, trainer: pl.Trainer, module: Any) -> None:
        if self._is_due(trainer):  # It resumes a training that had stopped.
            module.steps = module.step

    def on_validation_end(self, trainer: pl.Trainer, module: Any) -> None:
        if self._is_due(trainer) and module.step < module.steps:
            trainer.should_stop = True
            message = f"Stopping at step {module.step}, as the dev score has stopped rising."
            module.print(message, file=sys.stderr)


class BestWeights(pl.Callback):
    """Keeps the weights of the `best_validation`."""

    def __init__(self, history: HistoryLogger) -> None:
        self.history = history
        self.weights: dict[str, Tensor] = {}

    @rank_zero_only
    def on_validation_end(self, trainer: pl.Trainer, module: Any) -> None:
        if best_validation(self.history.rows) is self.history.rows[-1]:
            weights = module.network.state_dict()
            self.weights = {name: x.to("cpu", copy=True) for name, x in weights.items()}


class StopOnNan(pl.Callback):
    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        if module.step % _READ_EVERY == 0:
            require_finite(module)

    def on_validation_start(self, trainer: pl.Trainer, module: Any) -> None:
        require_finite(module)


def require_finite(module: TranslationModule) -> None:
    if not math.isfinite(sum(weight.detach().sum() for weight in module.parameters())):
        raise UserError(
            f"the loss turned NaN by step {module.step}, so no model was saved. "
            f"Lower train.learning_rate, which was {module.config.learning_rate}"
        )


class FailOnSigterm(pl.Callback):
    """Replaces Lightning's handler, whose exit status of 0 DVC would take for success."""

    def on_train_start(self, *_: Any) -> None:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


class Stopwatch(pl.Callback):
    """Times the steps of the first `seconds`, and then calls `finish`, which stops the training."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.began, self.per_step = seconds, 0.0, 0.0
        self._finished = False

    def on_train_batch_end(self, trainer: pl.Trainer, *_: Any) -> None:
        steps, now = trainer.global_step - _UNTIMED_STEPS, time.monotonic()
        if steps <= 0:
            self.began = now
        elif not self._finished:
            self.per_step = (now - self.began) / steps
            if now - self.began >= self.seconds:
                self._finished = True
                self.finish(trainer)

    def finish(self, trainer: pl.Trainer) -> None:
        trainer.should_stop = True


class Forecast(Stopwatch):
    """Says once how long the training should take."""

    def finish(self, trainer: pl.Trainer) -> None:
        module: Any = trainer.lightning_module
        minutes = self.per_step * (module.steps - module.step) / 60
        if trainer.is_global_zero and minutes >= 0.5:
            tqdm.write(
                f"Training should take about {round(minutes, 1):,g} more minutes.", sys.stderr
            )


class Progress(pl.Callback):
    """A progress bar that counts from the step resumed at, and is sparing in a log file."""

    def __init__(self, history: HistoryLogger) -> None:
        self.history, self.bar = history, tqdm(disable=True)

    @rank_zero_only
    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        self.bar = tqdm(
            desc="Training",
            total=module.steps,
            initial=module.step,
            unit="step",
            smoothing=0.02,
            mininterval=0.2 if sys.stderr.isatty() else 30,
            maxinterval=math.inf,
        )

    @rank_zero_only
    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, *_: Any) -> None:
        if module.step % _READ_EVERY == 0:
            last = self.history.rows[-1] if self.history.rows else {}
            bleu = {"dev_bleu": last["dev_bleu"]} if "dev_bleu" in last else {}
            self.bar.set_postfix(loss=outputs["loss"].item(), **bleu, refresh=False)
        self.bar.update()

    def on_train_end(self, *_: Any) -> None:
        self.bar.close()

    def on_exception(self, *_: Any) -> None:
        self.bar.close()
