"""The train stage: token ids in, a model folder out."""

import csv
import hashlib
import json
import logging
import shutil
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from safetensors.torch import save
from torch.nn.utils import parametrize

from attnmt.common.files import sha256
from attnmt.common.pairs import read_pairs
from attnmt.export.graphs import export
from attnmt.model import bundle
from attnmt.model.bundle import Bundle
from attnmt.model.config import ModelConfig
from attnmt.model.network import Network
from attnmt.model.weights import load_network
from attnmt.paths import project_root
from attnmt.text.tokenizer import Tokenizer
from attnmt.training.batches import Schedule, Split
from attnmt.training.checkpoints import Checkpoints
from attnmt.training.config import TrainConfig
from attnmt.training.hardware import choose_hardware, tune_process
from attnmt.training.module import Training
from attnmt.training.priors import start_from_counts
from attnmt.training.recipe import complete
from attnmt.training.validation import Validator
from attnmt.training.vectors import load_vectors

_CALIBRATION_PAIRS = 128
_CODE = (
    "model/*.py",
    "runtime/*.py",
    "text/*.py",
    "training/*.py",
    "search/batch.py",
    "search/greedy.py",
    "folding.py",
    "languages.py",
)


class Fit:
    """One training, from the tokenize stage's folder. Its `key` names params, data and code."""

    def __init__(
        self, tokenized: Path, model: ModelConfig, config: TrainConfig, checkpoints: Path
    ) -> None:
        self.folder = tokenized
        self.facts = json.loads((tokenized / "facts.json").read_bytes())
        self.tokenizer = Tokenizer.load(tokenized)
        self.parent = Bundle.open(tokenized / "parent") if self.facts["parent"] else None
        self.model = self.parent.model if self.parent else model
        self.hardware = choose_hardware(config)
        self.split = Split(tokenized, "train")
        on_gpu = self.hardware.device == "cuda"
        self.config = complete(config, self.split, self.model.width, on_gpu, bool(self.parent))
        self.params = {
            "tokenize": self.facts["tokenize"],
            "model": self.model.model_dump(),
            "train": self.config.model_dump() | self.hardware.as_params(),
        }
        files = [path for path in tokenized.iterdir() if path.is_file()]
        files += [path for name in _CODE for path in Path(__file__).parent.parent.glob(name)]
        files += [project_root() / x for x in (config.source_vectors, config.target_vectors) if x]
        identity = json.dumps([self.params, sorted(map(sha256, files))])
        self.key = hashlib.sha256(identity.encode()).hexdigest()
        self.checkpoints = Checkpoints(checkpoints / self.key[:16])
        self.trainer = self._trainer()

    def _trainer(self) -> pl.Trainer:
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
            precision="bf16-mixed" if hardware.bfloat16 else "32-true",
            gradient_clip_val=1.0 if self.config.optimizer == "sgd" else None,
            max_epochs=1,  # The module's loader gives every step that is left.
            use_distributed_sampler=False,
            barebones=True,
        )

    def _network(self) -> Network:
        config, tokenizer = self.config, self.tokenizer
        torch.manual_seed(config.seed)
        sizes = len(tokenizer.source), len(tokenizer.target)
        network = Network(self.model, *sizes, config.dropout or 0.0)
        if self.parent:
            network.load_state_dict(load_network(self.parent).state_dict())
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

    def run(self, out: Path, report: Callable[[dict[str, float]], None]) -> Bundle | None:
        """Train or resume. Rank 0 writes the model to `out` and returns it. Checkpoints stay."""
        config = self.config
        assert config.batch_tokens
        tune_process(self.hardware)
        dev = list(read_pairs(self.folder / bundle.DEV))
        if not dev and self.trainer.is_global_zero:
            print("There is no dev set, so the last weights are kept.", file=sys.stderr)
        training = Training(
            self._network(),
            config,
            Schedule(self.split, config.batch_tokens, config.augment, config.seed),
            Validator(self.folder, self.split, dev, self.tokenizer),
            self.checkpoints,
            report,
        )
        try:
            self.trainer.fit(training)
        finally:
            training.bar.close()
        if not self.trainer.is_global_zero:
            return None
        network = training.network.cpu().eval()
        network.load_state_dict(training.best)
        for module in list(network.modules()):
            if parametrize.is_parametrized(module):
                parametrize.remove_parametrizations(module, "weight")
        return self._write(out, network, training.history)

    def _write(self, out: Path, network: Network, history: list[dict[str, Any]]) -> Bundle:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        weights = {name: x.contiguous() for name, x in network.state_dict().items()}
        (out / bundle.WEIGHTS).write_bytes(save(weights))
        rows = np.linspace(0, len(self.split.target.lengths) - 1, _CALIBRATION_PAIRS).astype(int)
        export(network, out, *self.split.batch(rows)[:2])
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
