"""A model's own search settings, so that every way in gives what was evaluated."""

import json
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from attnmt import paths
from attnmt.errors import UserError
from attnmt.model.bundle import DECODING


def default_decoding(folder: Path) -> dict[str, Any]:
    """A registered version carries its settings. A project's model follows its params.yaml."""
    root = folder.absolute().parent.parent
    try:
        if (file := folder / DECODING).is_file():
            return dict(json.loads(file.read_bytes()))
        if folder.absolute() == root / paths.MODEL and (file := root / paths.PARAMS).is_file():
            return dict((YAML(typ="safe").load(file) or {}).get("decode") or {})
    except (YAMLError, ValueError, TypeError, AttributeError) as error:
        raise UserError(f"cannot read the decode settings in {file}: {error}") from None
    return {}
