"""Eole's configurations, and the file that it reads one from."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Recipe:
    """A network and its training. With `steps` None, a time budget decides how many."""

    # A Transformer's encoder and decoder layers. None is a one-layer bidirectional LSTM, with
    # general attention and no input feeding.
    layers: tuple[int, int] | None = None
    width: int = 256
    vocabulary: tuple[int, int] = (8000, 8000)
    steps: int | None = None
    batch: int = 2000
    rate: float = 0.003
    dropout: float = 0.0
    cosine: bool = True
    dtype: str = "fp32"

    @property
    def subwords(self) -> tuple[str, str]:
        """The names of its source and target subword files, without their suffixes."""
        return f"source-{self.vocabulary[0]}", f"target-{self.vocabulary[1]}"


_SMALL = Recipe(vocabulary=(6000, 4000), steps=3300, dropout=0.05)
FOR_SMALL = {
    "baseline": replace(_SMALL, dropout=0.1, cosine=False),
    "short": replace(_SMALL, steps=2400, rate=0.004),
    "small": replace(_SMALL, width=160, rate=0.005),
}
# The first is the one that is trained unless others are asked for.
FOR_LARGE = {
    # At a rate of 0.005 the loss falls sooner, but attention saturates.
    "lstm": Recipe(batch=1000),
    "lstm-2000": Recipe(batch=2000),
    "lstm-narrow": Recipe(width=192, vocabulary=(4000, 4000), batch=1000),
    "transformer": Recipe(layers=(2, 2), width=192, batch=1000),
}
_FLOAT32 = FOR_SMALL | FOR_LARGE
RECIPES = _FLOAT32 | {f"{name}-bf16": replace(r, dtype="bf16") for name, r in _FLOAT32.items()}

# The Transformers that CTranslate2 runs. The first is about as large as our default network.
FOR_CTRANSLATE2 = {
    "2+2x192": Recipe(layers=(2, 2), width=192, steps=4000, batch=1000),
    "3+2x256": Recipe(layers=(3, 2), width=256, steps=4000, batch=1000, rate=0.002),
}


def config(recipe: Recipe, name: str, steps: int, pairs: int) -> dict[str, Any]:
    """Eole's settings to train the model folder `name` for `steps`, on a corpus of `pairs`."""
    source, target = recipe.subwords
    subwords = {"src_subword_model": f"{source}.model", "tgt_subword_model": f"{target}.model"}
    return {
        "seed": 1,
        "report_every": max(1, steps // 10),
        "data": {
            "pairs": {"path_src": "train.source", "path_tgt": "train.target"},
            "valid": {"path_src": "dev.source", "path_tgt": "dev.target"},
        },
        "src_vocab": f"{source}.pieces",
        "tgt_vocab": f"{target}.pieces",
        "transforms": ["sentencepiece"],
        "transforms_configs": {"sentencepiece": subwords},
        "model": _network(recipe) | {"hidden_size": recipe.width, "share_decoder_embeddings": True},
        "training": {
            "model_path": name,
            "train_steps": steps,
            "save_checkpoint_steps": steps,
            "valid_steps": 2 * steps,
            "batch_type": "tokens",
            "batch_size": recipe.batch,
            "normalization": "tokens",
            # Eole encodes a whole bucket before it trains on it, and would waste most of a big one.
            "bucket_size": min(pairs, 20_000),
            "num_workers": 0,
            "compute_dtype": recipe.dtype,
            "optim": "adam",
            "learning_rate": recipe.rate,
            "max_grad_norm": 1.0,
            "label_smoothing": 0.1,
            "dropout": [recipe.dropout],
            **_schedule(recipe, steps),
            **(_TRANSFORMER_TRAINING if recipe.layers else {}),
        },
    }


_TRANSFORMER_TRAINING = {
    "adam_beta2": 0.98,
    "param_init_method": "normal",
    "param_init": 0.05,
    "attention_dropout": [0.0],
    "self_attn_backend": "pytorch",
}


def _network(recipe: Recipe) -> dict[str, Any]:
    embeddings = {"word_vec_size": recipe.width, "position_encoding_type": None}
    if recipe.layers:
        # Its linear layers get no biases: Eole 0.6.4 would load some that it never saved.
        return {
            "architecture": "transformer",
            "heads": 4,
            "transformer_ff": 4 * recipe.width,
            "embeddings": embeddings | {"position_encoding_type": "SinusoidalInterleaved"},
            "encoder": {"layers": recipe.layers[0]},
            "decoder": {"layers": recipe.layers[1]},
        }
    layer = {"rnn_type": "LSTM", "layers": 1}
    return {
        "architecture": "rnn",
        "embeddings": embeddings,
        "encoder": layer | {"encoder_type": "brnn"},
        "decoder": layer | {"decoder_type": "rnn", "global_attention": "general"},
        "input_feed": 0,
    }


def _schedule(recipe: Recipe, steps: int) -> dict[str, Any]:
    if recipe.cosine:
        warmup = steps // (10 if recipe.layers else 30)
        return {"decay_method": "cosine", "warmup_steps": 1 + warmup}
    # Flat for 20/33 of the run, then halved after each further eleventh.
    return {
        "start_decay_steps": steps * 20 // 33,
        "decay_steps": max(1, steps // 11),
        "learning_rate_decay": 0.5,
    }
