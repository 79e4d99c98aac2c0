"""The base of every section of params.yaml."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from attnmt.errors import UserError


class Section(BaseModel):
    """Frozen settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str) -> Self:
        """Validate `values`; a fault names `where` they came from, and the key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = []
            for fault in error.errors():
                key = ".".join(map(str, fault["loc"]))
                reason = fault["msg"].removeprefix("Value error, ")
                if fault["type"] == "extra_forbidden":
                    reason = "unknown key"
                faults.append(f"{key}: {reason}" if key else reason)
            raise UserError(f"{where}: {'; '.join(faults)}") from None
