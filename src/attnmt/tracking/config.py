"""The `register` section."""

from collections.abc import Sequence

from pydantic import Field

from attnmt.common.section import Section

# Names go into `models:/` URIs and MLflow's search filters, so they hold no punctuation of either.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,199}"


class RegisterConfig(Section):
    name: str | None = Field(None, pattern=f"^{NAME_PATTERN}$")
    auto_promote: bool = False
    min_sentences: int = Field(100, ge=30)

    def model_name(self, directions: Sequence[tuple[str, str]]) -> str:
        """The registered model's name: `name`, or else one such as attnmt-es-en."""
        sources, targets = ("_".join(sorted(set(side))) for side in zip(*directions, strict=True))
        return self.name or f"attnmt-{sources}-{targets}"
