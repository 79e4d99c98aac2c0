"""Eole, the fastest peer: installing it, and training it in a few configurations."""

import json
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sentencepiece

from attnmt.errors import UserError
from benchmarks.bench import Bench, write_lines

RELEASE = "eole==0.6.4"
# That release needs a torch below 2.15, and two packages that have no builds for Python 3.14.
PYTHON, TORCH = "3.11", "torch==2.13.0"
VOCABULARY = {"es": 6000, "en": 4000}


@dataclass(frozen=True)
class Recipe:
    """A one-layer bidirectional LSTM with general attention and no input feeding."""

    width: int = 256
    steps: int = 3300
    rate: float = 0.003
    dropout: float = 0.1
    cosine: bool = False
    dtype: str = "fp32"


_FLOAT32 = {
    "baseline": Recipe(),
    "short": Recipe(steps=2400, rate=0.004, dropout=0.05, cosine=True),
    "small": Recipe(width=160, rate=0.005, dropout=0.05, cosine=True),
}
RECIPES = _FLOAT32 | {f"{name}-bf16": replace(r, dtype="bf16") for name, r in _FLOAT32.items()}


def install(bench: Bench, folder: Path | None) -> Path:
    """The folder of the peer's programs. uv fetches its Python, if that is missing."""
    if folder:
        if not (folder / "bin/eole").is_file():
            raise UserError(f"{folder} is not a virtual environment with {RELEASE} in it")
        return folder.resolve() / "bin"
    programs = bench.work / "peer-env/bin"
    if not (programs / "eole").is_file():
        print(f"Installing {RELEASE} into {programs.parent}", file=sys.stderr)
        uv, python = [sys.executable, "-m", "uv"], programs / "python"
        bench.seconds([*uv, "venv", "--no-project", "--clear", "--python", PYTHON, programs.parent])
        # Eole imports aiohttp, but does not list it.
        packages = TORCH, RELEASE, "aiohttp"
        bench.seconds([*uv, "pip", "install", "--compile-bytecode", "--python", python, *packages])
    return programs


def model_folder(bench: Bench, name: str) -> Path:
    return bench.work / "peer" / name


def prepare(bench: Bench) -> None:
    """Parallel files and subword models. Like our tokenize stage, this is not timed."""
    folder = bench.work / "peer"
    folder.mkdir(exist_ok=True)
    for split in ("train", "dev"):
        write_lines(folder / f"{split}.es", (pair.source for pair in bench.splits[split]))
        write_lines(folder / f"{split}.en", (pair.target for pair in bench.splits[split]))
    for language, size in VOCABULARY.items():
        sentencepiece.SentencePieceTrainer.train(
            input=[folder / f"train.{language}"],
            model_prefix=folder / language,
            vocab_size=size,
            hard_vocab_limit=False,
            model_type="bpe",
            character_coverage=1.0,
            minloglevel=2,
        )
        model = sentencepiece.SentencePieceProcessor(str(folder / f"{language}.model"))
        ordinary = [i for i in range(len(model)) if not model.is_control(i) | model.is_unknown(i)]
        write_lines(folder / f"{language}.pieces", model.id_to_piece(ordinary))


def train(bench: Bench, programs: Path, name: str, steps: int | None) -> float:
    """Seconds from start to exit. Eole is spared validation, which ours pays for."""
    recipe = replace(RECIPES[name], steps=steps or RECIPES[name].steps)
    folder = model_folder(bench, name)
    shutil.rmtree(folder, ignore_errors=True)
    config = folder.with_suffix(".yaml")
    config.write_text(json.dumps(_config(recipe, name, len(bench.splits["train"])), indent=2))
    return bench.seconds([programs / "eole", "train", "--config", config], cwd=folder.parent)


def _config(recipe: Recipe, name: str, pairs: int) -> dict[str, Any]:
    schedule: dict[str, Any] = {"decay_method": "cosine", "warmup_steps": 1 + recipe.steps // 30}
    if not recipe.cosine:  # Flat for 20/33 of the run, then halved after each further eleventh.
        schedule = {
            "start_decay_steps": recipe.steps * 20 // 33,
            "decay_steps": max(1, recipe.steps // 11),
            "learning_rate_decay": 0.5,
        }
    layer = {"rnn_type": "LSTM", "layers": 1}
    subwords = {"src_subword_model": "es.model", "tgt_subword_model": "en.model"}
    return {
        "seed": 1,
        "report_every": 500,
        "data": {
            "pairs": {"path_src": "train.es", "path_tgt": "train.en"},
            "valid": {"path_src": "dev.es", "path_tgt": "dev.en"},
        },
        "src_vocab": "es.pieces",
        "tgt_vocab": "en.pieces",
        "transforms": ["sentencepiece"],
        "transforms_configs": {"sentencepiece": subwords},
        "model": {
            "architecture": "rnn",
            "hidden_size": recipe.width,
            "embeddings": {"word_vec_size": recipe.width, "position_encoding_type": None},
            "encoder": layer | {"encoder_type": "brnn"},
            "decoder": layer | {"decoder_type": "rnn", "global_attention": "general"},
            "input_feed": 0,
            "share_decoder_embeddings": True,
        },
        "training": {
            "model_path": name,
            "train_steps": recipe.steps,
            "save_checkpoint_steps": recipe.steps,
            "valid_steps": 2 * recipe.steps,
            "batch_type": "tokens",
            "batch_size": 2000,
            "normalization": "tokens",
            "bucket_size": pairs,
            "num_workers": 0,
            "compute_dtype": recipe.dtype,
            "optim": "adam",
            "learning_rate": recipe.rate,
            "max_grad_norm": 1.0,
            "label_smoothing": 0.1,
            "dropout": [recipe.dropout],
            **schedule,
        },
    }
