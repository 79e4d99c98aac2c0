"""Checkpoints to resume from, bit for bit.

Lightning's own are not used. They cannot tell a damaged file, need every rank to see it, and skip
a validation that was due when they were written.
"""

import hashlib
import io
import os
import sys
import time
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities import rank_zero_only

from attnmt.common.files import replacing
from attnmt.errors import UserError
from attnmt.training.callbacks import Averaging, BestWeights, require_finite
from attnmt.training.module import TranslationModule

_SECONDS = float(os.environ.get("ATTNMT_CHECKPOINT_SECONDS", 30))
_KEPT = 2


class Checkpoints(pl.Callback):
    """Resumes from `folder`, and saves to it. A file is named STEP-SHA256.pt."""

    def __init__(self, folder: Path, best: BestWeights, averaging: Averaging) -> None:
        self.averaging = averaging
        self.folder, self.best, self.history = folder, best, best.history
        self._saved_at, self._saved_step = time.monotonic(), 0

    def on_fit_start(self, trainer: pl.Trainer, module: Any) -> None:
        saved = trainer.strategy.broadcast(self._load() if trainer.is_global_zero else None)
        if saved:
            module.network.load_state_dict(saved["weights"])
            trainer.optimizers[0].load_state_dict(saved["optimizer"])
            trainer.precision_plugin.load_state_dict(saved["loss_scale"])
            for average, stored in zip(self.averaging.weights, saved["average"], strict=True):
                average.copy_(stored)
            module.step, self.best.weights = saved["step"], saved["best"]
            module.print(f"Resuming from step {module.step}", file=sys.stderr)
            for row in saved["history"]:
                self.history.add(row)
        self._saved_at, self._saved_step = time.monotonic(), module.step

    def on_train_batch_start(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        """Save between steps, when the last one's validation is done."""
        if time.monotonic() > self._saved_at + _SECONDS:
            self._save(trainer, module)

    def on_train_end(self, trainer: pl.Trainer, module: Any) -> None:
        self._save(trainer, module)

    @rank_zero_only
    def _save(self, trainer: pl.Trainer, module: TranslationModule) -> None:
        if module.step == self._saved_step:
            return
        require_finite(module)
        buffer = io.BytesIO()
        state = {
            "step": module.step,
            "weights": module.network.state_dict(),
            "optimizer": trainer.optimizers[0].state_dict(),
            "loss_scale": trainer.precision_plugin.state_dict(),
            "average": self.averaging.weights,
            "best": self.best.weights,
            "history": self.history.rows,
        }
        torch.save(state, buffer)
        name = f"{module.step:09d}-{hashlib.sha256(buffer.getbuffer()).hexdigest()}.pt"
        try:
            with replacing(self.folder / name) as draft, draft.open("wb") as file:
                file.write(buffer.getbuffer())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UserError(
                f"cannot write a checkpoint in {self.folder}: {error.strerror}. "
                "Earlier ones are kept: fix that and run again, and training carries on"
            ) from None
        for old in self._newest_first()[_KEPT:]:
            old.unlink()
        self._saved_at, self._saved_step = time.monotonic(), module.step

    def _newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("*.pt"), reverse=True)

    def _load(self) -> dict[str, Any] | None:
        """The newest whole checkpoint. Damaged ones are deleted, so that they push none out."""
        for path in self._newest_first():
            data = path.read_bytes()
            if path.stem.endswith(hashlib.sha256(data).hexdigest()):
                return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
            print(f"{path} is damaged; going back to before it", file=sys.stderr)
            path.unlink()
        return None
