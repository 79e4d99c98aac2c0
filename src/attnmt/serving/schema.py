"""What requests and replies hold. The names in camel case are LibreTranslate's."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    Field,
    InstanceOf,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from attnmt.errors import UserError
from attnmt.serving import limits

AUTO = "auto"
_EXAMPLE = "Hace mucho frío aquí."

Code = Annotated[str, Field(max_length=35)]
Alternatives = Annotated[
    int, Field(ge=0, le=limits.MAX_ALTERNATIVES, description="How many other translations, at most")
]


class File(NamedTuple):
    name: str
    data: bytes


class BaseRequest(BaseModel):
    """Unknown fields are ignored: clients send extras meant for other servers."""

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
            elif fault["type"] == "is_instance_of":
                reason = f"{fault['loc'][0]} parameter: upload it in a multipart form"
            elif fault["loc"]:
                reason = f"{fault['loc'][0]} parameter: {reason}"
            raise UserError(f"Invalid request: {reason}") from None


class DirectedRequest(BaseRequest):
    source: Code = Field(description="Language code, or `auto`", examples=["es"])
    target: Code = Field(description="Language code", examples=["en"])


class TextsRequest(BaseRequest):
    q: str | Annotated[list[str], Field(fail_fast=True)] = Field(
        description="A text, or a list of texts", examples=[_EXAMPLE]
    )
    format: Literal["text", "html"] = "text"

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        _check_size(len(self.texts), limits.MAX_TEXTS, "texts")
        _check_size(sum(map(len, self.texts)), limits.MAX_CHARACTERS, "characters")
        return self


class TranslateRequest(TextsRequest, DirectedRequest):
    alternatives: Alternatives = 0


class SentencesRequest(DirectedRequest):
    q: str = Field(examples=[_EXAMPLE])

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        _check_size(len(self.q), limits.MAX_CHARACTERS, "characters")
        return self


class ExplainRequest(SentencesRequest):
    alternatives: Alternatives = 0
    sentence: int | None = Field(
        None, ge=0, description="Explain only this sentence of `q`, counted from 0", examples=[0]
    )

    @model_validator(mode="after")
    def _short_or_one_sentence(self) -> Self:
        if self.sentence is None and len(self.q) > limits.MAX_EXPLAINED_CHARACTERS:
            raise ValueError(
                f"a text of over {limits.MAX_EXPLAINED_CHARACTERS} characters is explained "
                "one sentence at a time: name one in the sentence parameter"
            )
        return self


class FileRequest(DirectedRequest):
    file: Annotated[InstanceOf[File], WithJsonSchema({"type": "string", "format": "binary"})]
    encoding: str = Field("utf-8", max_length=35, description="Of a file that declares none")


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"request ({size} {unit}) exceeds text limit ({limit})")


class Detected(BaseModel):
    language: str
    confidence: int = Field(description="From 0, for a text with no words, to 100")


class Translated(BaseModel):
    """Each field is a list, with one entry a text, if `q` was a list."""

    translatedText: str | list[str]
    alternatives: list[str] | list[list[str]] | None = Field(None, description="If asked for")
    detectedLanguage: Detected | list[Detected] | None = Field(None, description="With `auto`")
    doubts: list[str] | list[list[str]] | None = Field(None, description="If any has one")
    warning: str | None = Field(None, description="One for all, if any is cut or untranslated")


class TranslatedFile(BaseModel):
    translatedFileUrl: str
    detectedLanguage: Detected | None = Field(None, description="With `auto`")
    doubts: dict[str, int] = Field(description="How many of the file's texts have each doubt")


class Part(BaseModel):
    text: str
    source: str | None = Field(None, description="The sentence; null if `text` was only copied")
    doubts: dict[str, str] = Field({}, description="Why it may be wrong: each key and its text")


class Sentences(BaseModel):
    model: str | None = Field(description="The version that answered; null if none had to")
    detectedLanguage: Detected | None = Field(description="With `auto`")
    parts: list[Part] = Field(description="Their texts, joined, are the translation")


class HeatMap(BaseModel):
    source: list[str]
    target: list[str]
    weights: list[list[float]] = Field(description="A row for each target word")


class Candidate(BaseModel):
    text: str
    score: float = Field(description="Mean log-probability of the tokens")
    attention: HeatMap | None = Field(description="Null for a model without attention")
    cut: bool = Field(description="It reached the length limit, and its end is missing")
    doubts: dict[str, str] = Field(description="Why it may be wrong: each key and its text")


class Explained(BaseModel):
    model: str = Field(description="The version that answered")
    translations: list[Candidate] = Field(description="Best first")


class NamedLanguage(BaseModel):
    code: str
    name: str


class Language(NamedLanguage):
    targets: list[str]


class FirstDirection(BaseModel):
    source: NamedLanguage
    target: NamedLanguage


class Settings(BaseModel):
    language: FirstDirection
    keyRequired: bool
    apiKeys: bool
    charLimit: int
    supportedFilesFormat: list[str]
    filesTranslation: bool = True
    frontendTimeout: int = Field(150, description="Milliseconds to wait after a keystroke")
    suggestions: bool = False


class ModelHealth(BaseModel):
    status: Literal["ok", "stale"] = Field(description="`stale`: serving, but not following")
    model: str = Field(description="NAME/VERSION, or for a folder the start of its id")
    version: int | None = Field(description="Null for a folder")
    id: str = Field(description="SHA-256 of the model's content")
    directions: list[tuple[str, str]]
    following: str | None = Field(description="The alias that is followed")
    problem: str | None = Field(description="Why the status is `stale`")


class Health(ModelHealth):
    """The first model that is stale, or else the first model; and `models`, which has them all."""

    models: list[ModelHealth]
    api_key_required: bool


class Failure(BaseModel):
    error: str
