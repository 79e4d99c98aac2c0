"""Presets: small YAML files of overrides on the defaults."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attnmt.errors import UserError
from attnmt.params import Params, read_yaml

FOLDER = Path(__file__).parent.parent / "presets"


def preset_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.yaml"))


def read_preset(name: str) -> dict[str, Any]:
    """The overrides of a shipped preset, or of the user's own file."""
    if name in preset_names():
        return read_yaml(FOLDER / f"{name}.yaml")
    if Path(name).is_file():
        return read_yaml(Path(name))
    raise UserError(f"no preset {name!r}: give a YAML file, or one of {', '.join(preset_names())}")


def defaults() -> dict[str, Any]:
    return Params().model_dump(mode="json", by_alias=True)


def merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Override key by key within each section. A key's value is replaced whole."""
    merged = dict(base)
    for name, section in overrides.items():
        both_have_keys = isinstance(section, dict) and isinstance(base.get(name), dict)
        merged[name] = base[name] | section if both_have_keys else section
    return merged


def switch_preset(current: Mapping[str, Any], last: str | None, name: str) -> dict[str, Any]:
    """The defaults with the preset's overrides, on the user's corpus unless it names a source."""
    overrides, values = read_preset(name), defaults()
    if "source" not in _corpus(overrides):
        values["corpus"] |= _users_corpus(_corpus(current), last)
    return merge(values, overrides)


def _users_corpus(corpus: dict[str, Any], last: str | None) -> dict[str, Any]:
    """The corpus section without what the last preset put there, unless the user edited that."""
    try:
        preset = _corpus(read_preset(last)) if last else {}
    except UserError:  # the user's own preset file has gone
        return corpus
    if any(corpus.get(key) != value for key, value in preset.items()):
        return corpus
    return {key: value for key, value in corpus.items() if key not in preset}


def _corpus(sections: Mapping[str, Any]) -> dict[str, Any]:
    corpus = sections.get("corpus")
    return corpus if isinstance(corpus, dict) else {}
