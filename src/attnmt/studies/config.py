"""The `studies` section."""

from pydantic import Field, PositiveInt

from attnmt.common.section import Section
from attnmt.model.config import AttentionKind


class StudiesConfig(Section):
    # Training pairs to sample; null stands for all of them.
    sizes: list[PositiveInt | None] = Field(default=[30_000, 60_000, 90_000, None], min_length=1)
    attention: list[AttentionKind] = Field(default=["none", "dot", "additive"], min_length=1)
    sentences: list[str] = [
        "hace mucho frio aqui",
        "Ya no hay comida",
        "Mi casa es de color azul",
        "Solo sé que no sé nada",
        "Mañana no trabajo",
    ]
