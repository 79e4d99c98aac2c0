"""Editing params.yaml: presets and single values, checked first and written with its comments."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, RoundTripRepresenter, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from attnmt.common.files import write_text
from attnmt.common.section import read_yaml
from attnmt.errors import UserError
from attnmt.params import Params, parse_params
from attnmt.project.presets import Replaced, defaults, merge, switch_preset

_PRESET_LINES = re.compile(r"^# Last preset: (.*)\n(?:# It replaced: (.*)\n)?", re.MULTILINE)
_REPLACED: TypeAdapter[Replaced] = TypeAdapter(Replaced)


def edit_params(
    path: Path,
    preset: str | None = None,
    settings: Sequence[str] = (),
    check: Callable[[Params], None] | None = None,
) -> list[str]:
    """Apply a preset, then each `key=value`. Returns one line for each value that changed.

    `check` may refuse the result before it is written.
    """
    before = after = read_yaml(path)
    replaced: Replaced = {}
    if preset:
        after, replaced = switch_preset(before, _last_preset(path)[1], preset)
    for setting in settings:
        after = merge(after, parse_setting(setting))
    params = parse_params(after, path, f"{path.name} is left as it was")
    if check:
        check(params)
    if preset or after != before:
        write_params(path, after, preset, replaced)
    old, new = _by_key(before), _by_key(after)
    return [
        f"{key}: {_show(old, key)} -> {_show(new, key)}"
        for key in old | new
        if _show(old, key) != _show(new, key)
    ]


def complete_params(path: Path, from_0_1: bool) -> None:
    """Add the keys that the file lacks. attnmt 0.1's presets replaced only defaults."""
    preset, replaced = _last_preset(path)
    if preset and from_0_1 and not replaced:
        with suppress(UserError):  # The user's own preset file may be gone.
            replaced = switch_preset(defaults(), {}, preset)[1]
    write_params(path, merge(defaults(), read_yaml(path)), preset, replaced)


def _last_preset(path: Path) -> tuple[str | None, Replaced]:
    """The last preset and the user's values that it replaced, which the first lines tell."""
    if not (lines := _PRESET_LINES.search(path.read_text(encoding="utf-8", errors="replace"))):
        return None, {}
    try:
        return lines[1], _REPLACED.validate_json(lines[2] or "{}")
    except ValidationError:
        raise UserError(f"{path}: the line `# It replaced:` is damaged. Delete it") from None


def parse_setting(setting: str) -> dict[str, Any]:
    """`train.steps=5` gives {"train": {"steps": 5}}."""
    name, equals, text = setting.partition("=")
    section, _, key = name.strip().partition(".")
    if not (equals and key):
        raise UserError(f"-S takes section.key=value, such as train.steps=500, not {setting!r}")
    return {section: {key: _parse_value(text.strip())}}


def _parse_value(text: str) -> Any:
    """Lists, quoted text, numbers, booleans and null are YAML. The rest is text, to the letter."""
    if not re.fullmatch(r"""[\[{"'].*|[-+]?[\d.][\d.e+-]*|true|false|null|""", text, re.I | re.S):
        return text
    try:
        value = YAML(typ="safe").load(text)
    except YAMLError, ValueError:
        return text
    return value if isinstance(value, str | int | float | list | dict | None) else text


def write_params(
    path: Path,
    values: Mapping[str, Any],
    preset: str | None = None,
    replaced: Replaced | None = None,
) -> None:
    """Make the file hold exactly `values`, touching only the lines that differ."""
    document = read_yaml(path, typ="rt")
    _update(document, values)
    text = dump_yaml(document)
    if preset:
        note = f"# It replaced: {json.dumps(replaced)}\n" if replaced else ""
        text = f"# Last preset: {preset}\n{note}" + _PRESET_LINES.sub("", text)
    write_text(path.resolve(), text)


def _update(document: dict[str, Any], values: Mapping[str, Any], sections: bool = True) -> None:
    for key in document.keys() - values.keys():
        del document[key]
    for key, value in values.items():
        if sections and isinstance(document.get(key), dict) and isinstance(value, dict):
            _update(document[key], value, sections=False)
        elif key not in document or document[key] != value:
            document[key] = value if sections else _on_one_line(value)


def _on_one_line(value: Any) -> Any:
    if not isinstance(value, list | dict):
        return value
    items = CommentedSeq(value) if isinstance(value, list) else CommentedMap(value)
    items.fa.set_flow_style()
    return items


class _SpeltOutNulls(RoundTripRepresenter):
    """By default None is written as nothing at all."""


_SpeltOutNulls.add_representer(
    type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
)


def dump_yaml(document: Any) -> str:
    """YAML text, with the comments of a document that was read with them."""
    yaml, stream = YAML(), StringIO()
    yaml.Representer, yaml.width = _SpeltOutNulls, 4096
    yaml.dump(document, stream)
    return stream.getvalue()


def _by_key(sections: Mapping[str, Any]) -> dict[str, Any]:
    return {
        f"{name}.{key}": value
        for name, section in sections.items()
        if isinstance(section, dict)
        for key, value in section.items()
    }


def _show(values: Mapping[str, Any], key: str) -> str:
    if key not in values:
        return "(not set)"
    return dump_yaml(_on_one_line([values[key]])).strip()[1:-1]
