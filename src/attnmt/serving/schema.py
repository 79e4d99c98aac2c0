"""What requests and replies hold. The names in camel case are LibreTranslate's."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from attnmt.errors import UserError
from attnmt.serving import limits

Code = Annotated[str, Field(max_length=35)]


class BaseRequest(BaseModel):
    """Unknown fields are ignored: clients send extras meant for other servers."""

    source: Code = Field(description="Language code, or `auto`", examples=["es"])
    target: Code = Field(description="Language code", examples=["en"])
    alternatives: int = Field(
        0, ge=0, le=limits.MAX_ALTERNATIVES, description="How many other translations, at most"
    )
    api_key: str = Field("", description="Needed if the server has a key")

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """Validate `fields`, of which an empty one counts as left out, as in LibreTranslate."""
        given = {name: value for name, value in fields.items() if value not in (None, "", [])}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "missing":
                reason = f"missing {fault['loc'][0]} parameter"
            elif fault["loc"]:
                reason = f"{fault['loc'][0]} parameter: {reason}"
            raise UserError(f"Invalid request: {reason}") from None


class TranslateRequest(BaseRequest):
    q: str | Annotated[list[str], Field(fail_fast=True)] = Field(
        description="A text, or a list of texts", examples=["Hace mucho frío aquí."]
    )
    format: Literal["text", "html"] = "text"

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        for size, limit, unit in (
            (len(self.texts), limits.MAX_TEXTS, "texts"),
            (sum(map(len, self.texts)), limits.MAX_CHARACTERS, "characters"),
        ):
            if size > limit:
                raise ValueError(f"request ({size} {unit}) exceeds text limit ({limit})")
        return self


class ExplainRequest(BaseRequest):
    q: str = Field(max_length=limits.MAX_EXPLAINED_CHARACTERS, examples=["Hace mucho frío aquí."])


class Detected(BaseModel):
    language: str
    confidence: float = Field(description="Always 0: the language is the model's, not detected")


class Translated(BaseModel):
    """Each field is a list, with one entry a text, if `q` was a list."""

    translatedText: str | list[str]
    alternatives: list[str] | list[list[str]] | None = Field(None, description="If asked for")
    detectedLanguage: Detected | list[Detected] | None = Field(None, description="With `auto`")
    doubts: list[str] | list[list[str]] | None = Field(None, description="If any has one")
    warning: str | None = Field(None, description="One for all, if a translation was cut short")


class HeatMap(BaseModel):
    source: list[str]
    target: list[str]
    weights: list[list[float]] = Field(description="A row for each target word")


class Candidate(BaseModel):
    text: str
    score: float = Field(description="Mean log-probability of the tokens")
    attention: HeatMap | None = Field(description="Null for a model without attention")
    cut: bool = Field(description="It reached the length limit, and its end is missing")
    doubts: dict[str, str] = Field(description="Why it may be wrong: each reason's key and text")


class Explained(BaseModel):
    model: str = Field(description="The version that answered")
    translations: list[Candidate] = Field(description="Best first")


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(description="`stale`: serving, but not following")
    model: str = Field(description="NAME/VERSION, or for a folder the start of its id")
    version: int | None = Field(description="Null for a folder")
    id: str = Field(description="SHA-256 of the model's content")
    following: str | None = Field(description="The alias that is followed")
    problem: str | None = Field(description="Why the status is `stale`")
    api_key_required: bool


class Failure(BaseModel):
    error: str
