"""Train, judge and ship your own attention seq2seq translation model."""

from typing import TYPE_CHECKING, Any

from attnmt.errors import UserError, require_library

if TYPE_CHECKING:
    from attnmt.evaluation.heatmap import draw_attention
    from attnmt.inference.results import Translation
    from attnmt.translator import Translator

__all__ = ["Translation", "Translator", "UserError", "draw_attention"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that light commands and stages start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'attnmt' has no attribute {name!r}")
    if name == "draw_attention":
        require_library("matplotlib", "drawing")
        from attnmt.evaluation.heatmap import draw_attention

        return draw_attention
    from attnmt.inference.results import Translation
    from attnmt.translator import Translator

    return {"Translation": Translation, "Translator": Translator}[name]
