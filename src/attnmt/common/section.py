"""Reading params.yaml, and the base class of its sections."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from attnmt import paths
from attnmt.errors import UserError


class Section(BaseModel):
    """Frozen settings that refuse unknown keys."""

    # A validator is built only for the sections that are used, which shortens start-up.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str, *section: str) -> Self:
        """Validate `values`. An error names `where` they are from, and the key in its `section`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = []
            for fault in error.errors():
                key = ".".join(map(str, (*section, *fault["loc"])))
                reason = fault["msg"].removeprefix("Value error, ")
                if fault["type"] == "extra_forbidden":
                    reason = "unknown key"
                faults.append(f"{key}: {reason}" if key else reason)
            raise UserError(f"{where}: {'; '.join(faults)}") from None


def read_section[S: Section](kind: type[S], name: str, path: Path = paths.PARAMS) -> S:
    """One section of params.yaml, whatever is wrong with the others."""
    return kind.parse(read_yaml(path).get(name, {}), str(path), name)


def read_yaml(path: Path, typ: str = "safe") -> dict[str, Any]:
    """A file of sections, read as DVC reads it. With `typ="rt"` its comments come along."""
    try:
        return parse_yaml(path.read_bytes(), str(path), typ)
    except FileNotFoundError:
        raise UserError(f"there is no {path} here: `attnmt init DIR` lays out a project") from None


def parse_yaml(content: bytes, name: str, typ: str = "safe") -> dict[str, Any]:
    from ruamel.yaml import YAML, YAMLError

    try:
        sections = YAML(typ=typ).load(content)
    except YAMLError as error:
        raise UserError(f"{name} is not valid YAML: {error}") from None
    if not isinstance(sections, dict | None):
        raise UserError(f"{name} must hold sections of keys and values")
    return sections or {}
