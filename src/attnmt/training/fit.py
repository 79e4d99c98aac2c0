"""Puts a training together: token ids in, a folder with the best weights out."""

import csv
import hashlib
import json
import logging
import shutil
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pytorch_lightning as pl
import torch
from torch.nn.utils import parametrize

from attnmt.common.files import sha256
from attnmt.common.fingerprints import fingerprint
from attnmt.common.pairs import read_pairs
from attnmt.errors import UserError
from attnmt.model import bundle
from attnmt.model.bundle import Bundle
from attnmt.model.config import ModelSettings
from attnmt.model.network import Network
from attnmt.model.weights import save_weights
from attnmt.paths import FACTS, project_root
from attnmt.text.tokenizer import Tokenizer
from attnmt.training.batches import Schedule, Split
from attnmt.training.callbacks import (
    Averaging,
    BestWeights,
    EarlyStopping,
    EvenValidation,
    FailOnSigterm,
    Forecast,
    HistoryLogger,
    Progress,
    Row,
    StopOnNan,
    Stopwatch,
)
from attnmt.training.checkpoints import Checkpoints
from attnmt.training.config import TrainConfig
from attnmt.training.hardware import choose_hardware, tune_process
from attnmt.training.module import TranslationModule
from attnmt.training.priors import start_from_counts
from attnmt.training.recipe import Recipe, Start
from attnmt.training.transfer import start_from_parent
from attnmt.training.validation import ValidationData
from attnmt.training.vectors import load_vectors

_FORECAST_SECONDS = 10
# With float16, Lightning scales the loss, so that small gradients do not underflow.
_PRECISIONS: dict[str, Any] = {
    "float32": "32-true",
    "bfloat16": "bf16-mixed",
    "float16": "16-mixed",
}


class Speed(NamedTuple):
    """The seconds before the first step and for each, and the tokens that a validation reads."""

    setup: float
    step: float
    validation_tokens: int


class Training:
    """One training, from the tokenize stage's folder. Its `key` hashes params, data and code."""

    def __init__(
        self, tokenized: Path, model: ModelSettings, config: TrainConfig, checkpoints: Path
    ) -> None:
        self.folder = tokenized
        self.facts = json.loads((tokenized / FACTS).read_bytes())
        self.tokenizer = Tokenizer.load(tokenized)
        self.parent = Bundle.open(tokenized / "parent") if self.facts["parent"] else None
        self.hardware = choose_hardware(config)
        self.split = Split(tokenized, "train")
        start: Start = "transfer" if self.parent else "scratch"
        if self.parent and self.parent.translates(self.tokenizer.directions):
            start = "fine_tuning"
        self.recipe = Recipe(self.split, self.hardware.gpu_gigabytes(), start)
        self.model = self.parent.model if self.parent else self.recipe.model(model)
        self.config = self.recipe.complete(config, self.model.width)
        self.params = {
            "tokenize": self.facts["tokenize"],
            "model": self.model.model_dump(),
            "train": self.config.model_dump() | self.hardware.as_params(),
        }
        files = [path for path in tokenized.iterdir() if path.is_file()]
        files += [project_root() / x for x in (config.source_vectors, config.target_vectors) if x]
        identity = json.dumps([self.params, sorted(map(sha256, files)), fingerprint(__name__)])
        self.key = hashlib.sha256(identity.encode()).hexdigest()
        self.history = HistoryLogger()
        self.best = BestWeights(self.history)
        averaging = Averaging(self.config.averaging or 0)
        self.checkpoints = Checkpoints(checkpoints / self.key[:16], self.best, averaging)
        self.trainer = self._trainer(
            logger=self.history,
            callbacks=[
                EvenValidation(self.config.validations),
                StopOnNan(),
                self.best,
                averaging,
                self.checkpoints,
                EarlyStopping(self.history, self.config.patience or 0),
                FailOnSigterm(),
                Progress(self.history),
                Forecast(_FORECAST_SECONDS),
            ],
        )

    def _trainer(self, **options: Any) -> pl.Trainer:
        for name in ("pytorch_lightning", "lightning_fabric"):
            logging.getLogger(name).setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        hardware = self.hardware
        # A summary ignores its queries, so what makes them gets no gradient.
        ddp = "ddp_find_unused_parameters_true" if self.model.attention == "summary" else "ddp"
        return pl.Trainer(
            accelerator=hardware.device,
            devices=hardware.devices,
            num_nodes=hardware.nodes,
            strategy=ddp if hardware.devices * hardware.nodes > 1 else "auto",
            precision=_PRECISIONS[hardware.precision],
            gradient_clip_val=1.0 if self.config.optimizer == "sgd" else None,
            max_epochs=1,  # The module's loader gives every step that is left.
            use_distributed_sampler=False,
            num_sanity_val_steps=0,
            inference_mode=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            **options,
        )

    def _network(self) -> Network:
        config, tokenizer = self.config, self.tokenizer
        torch.manual_seed(config.seed)
        sizes = len(tokenizer.source), len(tokenizer.target)
        network = Network(self.model, *sizes, config.dropout or 0.0)
        if self.parent:
            start_from_parent(network, tokenizer, self.parent, self.split)
        else:
            start_from_counts(network, self.split)
        for embedding, vocabulary, vectors in (
            (network.source_embedding, tokenizer.source, config.source_vectors),
            (network.target_embedding, tokenizer.target, config.target_vectors),
        ):
            if vectors:
                file = project_root() / vectors
                load_vectors(embedding, vocabulary.pieces(), file, config.freeze_vectors)
        return network

    def _module(self) -> TranslationModule:
        config = self.config
        assert config.batch_tokens
        tune_process(self.hardware)
        dev = list(read_pairs(self.folder / bundle.DEV))
        schedule = Schedule(self.split, config.batch_tokens, config.augment, config.seed)
        validation = ValidationData(self.folder, self.split, dev, self.tokenizer)
        return TranslationModule(self._network(), config, schedule, validation)

    def _fit(self, trainer: pl.Trainer, module: TranslationModule) -> None:
        try:
            trainer.fit(module)
        except torch.OutOfMemoryError:
            raise UserError(
                f"the GPU ran out of memory with train.batch_tokens at {self.config.batch_tokens}. "
                "Stop what else uses it and run again, and training carries on; or lower that value"
            ) from None

    def _describe(self, module: TranslationModule) -> str:
        model, config = self.model, self.config
        size = sum(weight.numel() for weight in module.parameters())
        return (
            f"Training {size / 1e6:.1f} million parameters, at width {model.width}, on "
            f"{self.hardware.device} in {self.hardware.precision}: {config.steps:,} steps of "
            f"{config.batch_tokens:,} tokens, or {module.steps / module.epoch_steps:.1f} epochs, "
            f"with learning rate {config.learning_rate} and dropout {config.dropout}"
            + "".join(
                f", {key.replace('_', ' ')} {value}"
                for key in ("word_dropout", "subword_dropout", "averaging")
                if (value := getattr(config, key))
            )
            + "."
        ) + (
            "" if module.validation.dev else "\nThere is no dev set, so the last weights are kept."
        )

    def measure(self, seconds: float) -> Speed:
        """Train for about `seconds`, to time it. Nothing is kept."""
        started, stopwatch = time.monotonic(), Stopwatch(seconds)
        module = self._module()
        self._fit(self._trainer(logger=False, callbacks=[stopwatch], limit_val_batches=0), module)
        return Speed(stopwatch.began - started, stopwatch.per_step, module.validation.tokens)

    def run(self, out: Path, report: Callable[[Row], None] | None = None) -> Bundle | None:
        """Train or resume, and `report` each validation. Rank 0 writes the model and returns it."""
        self.history.report, module = report, self._module()
        if self.trainer.is_global_zero:
            print(self._describe(module), file=sys.stderr)
        self._fit(self.trainer, module)
        if not self.trainer.is_global_zero:
            return None
        network = module.network
        network.cpu().load_state_dict(self.best.weights)
        for layer in list(network.modules()):
            if parametrize.is_parametrized(layer):
                parametrize.remove_parametrizations(layer, "weight")
        return self._write(out, network, self.history.rows)

    def _write(self, out: Path, network: Network, history: list[Row]) -> Bundle:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        save_weights(network, out)
        self.tokenizer.save(out)
        for name in (bundle.DEV, bundle.TRAINED_ON):
            shutil.copyfile(self.folder / name, out / name)
        with (out / bundle.HISTORY).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(history[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(history)
        return Bundle.seal(
            out,
            directions=self.tokenizer.directions,
            training_key=self.key,
            params=self.params,
            data=self.facts["data"],
            parent=self.facts["parent"],
        )
