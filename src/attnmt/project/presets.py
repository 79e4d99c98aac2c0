"""Presets: small YAML files of overrides on the default recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attnmt.common.section import read_yaml
from attnmt.errors import UserError
from attnmt.params import Params

FOLDER = Path(__file__).parent.parent / "presets"

# The user's data, names and machine. A preset changes only those of them that it lists.
USERS_SECTIONS = ("corpus", "clean", "reverse", "synthesize", "evaluate", "register", "studies")
_USERS_KEYS = {
    "tokenize": ("parent", "replay"),
    "train": ("source_vectors", "target_vectors", "freeze_vectors", "device", "devices", "nodes"),
}

# What a preset changed of those, by section and key: (the user's value, the preset's).
type Replaced = dict[str, dict[str, tuple[Any, Any]]]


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


def switch_preset(
    current: Mapping[str, Any], replaced: Replaced, name: str
) -> tuple[dict[str, Any], Replaced]:
    """Leave the last preset, which had `replaced` some of the user's values, and apply another.

    A value that the user has edited since stays as they have it, and so do sections of their own.
    """
    users = _users_values(current)
    for section, changes in replaced.items():
        values = users.setdefault(section, {})
        values |= {
            key: own for key, (own, presets) in changes.items() if values.get(key) == presets
        }
    users |= {name: section for name, section in current.items() if name not in defaults()}
    before, overrides = merge(defaults(), users), read_preset(name)
    replaced = {}
    for section, values in _users_values(overrides).items():
        for key, value in values.items():
            if (own := before[section].get(key)) != value:
                replaced.setdefault(section, {})[key] = own, value
    return merge(before, overrides), replaced


def _users_values(sections: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        name: {
            key: value
            for key, value in section.items()
            if name in USERS_SECTIONS or key in _USERS_KEYS.get(name, ())
        }
        for name, section in sections.items()
        if isinstance(section, dict) and (name in USERS_SECTIONS or name in _USERS_KEYS)
    }
