"""Train, judge and ship your own attention seq2seq translation model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attnmt.errors import UserError
    from attnmt.inference.results import Translation
    from attnmt.translator import Translator

__all__ = ["Translation", "Translator", "UserError"]

_HOMES = {"Translation": "results", "Translator": "translator", "UserError": "errors"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that light commands and stages start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'attnmt' has no attribute {name!r}")
    return getattr(import_module(f"attnmt.{_HOMES[name]}"), name)
