"""Every choice of the model family, at least once."""

from attnmt.model.config import ModelConfig

CLASSIC = {"residual": False, "feed_forward": 0, "decoder_blocks": 1, "start_from_summary": True}
VARIANTS = {
    "default": {},
    "rnn": {"cell": "rnn"},
    "gru": {"cell": "gru"},
    "one_way": {"encoder": "one_way", "start_from_summary": True},
    "convolutional": {"encoder": "convolutional", "start_from_summary": True},
    "none": {**CLASSIC, "attention": "none"},
    "summary": {"attention": "summary"},
    "bahdanau": {**CLASSIC, "attention": "additive", "cell": "gru"},
    "additive": {"attention": "additive"},
    "dot": {**CLASSIC, "attention": "dot"},
    "general": {**CLASSIC, "attention": "general", "input_feeding": True},
    "transformer": {"encoder": "self_attention", "decoder": "self_attention"},
    "hybrid": {"encoder_blocks": 1, "decoder": "light_recurrent"},
}


def variant(name, width=16):
    small = {"width": width, "encoder_layers": 1, "feed_forward": width, "heads": 2}
    return ModelConfig(**small | VARIANTS[name])
