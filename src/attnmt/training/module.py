"""The network, its loss and its validation, as a LightningModule."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pytorch_lightning as pl
import torch
from numpy.random import SeedSequence
from torch import Tensor
from torch.nn.utils import parametrize
from torch.utils.data import DataLoader

from attnmt.model.network import Network
from attnmt.training.batches import Batch, Schedule
from attnmt.training.config import TrainConfig
from attnmt.training.loss import output_loss
from attnmt.training.noise import Noise
from attnmt.training.optimizers import build_optimizer, set_learning_rate
from attnmt.training.validation import ValidationData, dev_scores


class TranslationModule(pl.LightningModule):
    """Trains for `config.steps` steps.

    A step's batch, dropout and learning rate all follow from its number, `step`. So the weights,
    the optimiser's state and that number are enough to resume bit for bit. Lightning's own
    `global_step` counts only the steps since then.
    """

    def __init__(
        self, network: Network, config: TrainConfig, schedule: Schedule, validation: ValidationData
    ) -> None:
        super().__init__()
        assert config.steps
        self.network, self.config = network, config
        self.schedule, self.validation = schedule, validation
        self.step, self.steps, self.epoch_steps = 0, config.steps, len(schedule.epoch(0))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return build_optimizer(self.network, self.config, self.trainer.precision == "bf16-mixed")

    def train_dataloader(self) -> Iterator[Batch]:
        config, tokenizer = self.config, self.validation.tokenizer
        source, target = (
            Noise(vocabulary, config.subword_dropout or 0, config.word_dropout or 0)
            for vocabulary in (tokenizer.source, tokenizer.target)
        )
        ranks = self.trainer.world_size
        batches = self.schedule.from_step(self.step, self.global_rank, ranks, (source, target))
        for batch in islice(batches, self.steps - self.step):
            # Only a copy from pinned memory is asynchronous.
            yield batch.pin_memory() if self.on_gpu else batch

    def val_dataloader(self) -> list[DataLoader[Batch]]:
        return self.validation.loaders(25_000 if self.on_gpu else 1_000)

    def on_train_batch_start(self, *_: object) -> None:
        entropy = [self.config.seed, self.step, self.global_rank]
        seed = int(SeedSequence(entropy).generate_state(1)[0])
        generators: dict[str, Any] = {"cuda": torch.cuda, "mps": torch.mps}
        generators.get(self.device.type, torch.default_generator).manual_seed(seed)
        set_learning_rate(self.trainer.optimizers[0], self.step, self.steps)

    def training_step(self, batch: Batch) -> Tensor:
        with parametrize.cached():
            outputs = self.network(batch.source, batch.previous, self.config.teacher_forcing)
            loss = output_loss(
                outputs.flatten(0, 1).index_select(0, batch.positions),
                self.network.target_embedding.weight,
                batch.labels,
                self.config.label_smoothing,
            )
        self.step += 1
        # DDP averages the ranks' gradients, and the mean is wanted over all their tokens.
        return loss * (self.trainer.world_size / batch.tokens)

    def validation_step(self, batch: Batch, batch_idx: int, dataloader_idx: int = 0) -> None:
        """Measure train and dev alike, in float32 and without smoothing, so that they compare."""
        with torch.autocast(self.device.type, enabled=False):
            outputs = self.network(batch.source, batch.previous).flatten(0, 1)
            logits = self.network.logits(outputs[batch.positions])
            right = logits.amax(1) == logits.gather(1, batch.labels[:, None])[:, 0]
            loss = torch.nn.functional.cross_entropy(logits, batch.labels)
        split = list(self.validation.samples)[dataloader_idx]
        figures = {f"{split}_loss": loss, f"{split}_accuracy": right.float().mean()}
        self.log_dict(figures, batch_size=batch.tokens, add_dataloader_idx=False)

    def on_validation_epoch_end(self) -> None:
        if self.validation.dev:
            with parametrize.cached():
                self.log_dict(dev_scores(self.network, self.validation))
        self.log_dict({"step": float(self.step), "epoch": self.step / self.epoch_steps})
