"""Params as `-S` options of `dvc exp run`, which reads them with Hydra's grammar."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from attnmt.params import Params


def overrides(current: Mapping[str, Any], wanted: Params) -> Iterator[str]:
    """What turns the `current` params.yaml into `wanted`."""
    for section, values in wanted.model_dump(mode="json", by_alias=True).items():
        before = current.get(section) or {}
        for key, value in values.items():
            if key in before and before[key] == value:
                continue
            if isinstance(before.get(key), dict):
                yield f"~{section}.{key}"  # Or the old mapping and the new would be merged.
            yield f"++{section}.{key}={_spell(value)}"


def _spell(value: Any) -> str:
    if isinstance(value, str):
        return QuotedString(value, Quote.double).with_quotes()
    if isinstance(value, list):
        return f"[{','.join(map(_spell, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_spell(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)
