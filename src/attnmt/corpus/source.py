"""One entry of `corpus.source`, `corpus.dev` or `corpus.test`."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, field_validator

from attnmt.common.credentials import redact
from attnmt.common.languages import CODE
from attnmt.common.section import Section
from attnmt.errors import UserError


def _check_code(code: str) -> str:
    if not CODE.fullmatch(code):
        raise ValueError(f"{code!r} is not a language code such as en, spa or pt-BR")
    return code


def _check_columns(columns: list[str | None]) -> list[str | None]:
    codes = [code for code in columns if code]
    if len(codes) < 2 or len(set(codes)) < len(codes):
        raise ValueError("give two or more different languages, and null for a column to skip")
    return columns


def _check_encoding(name: str) -> str:
    try:
        "text".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding such as utf-8, cp1252 or utf-16") from None
    return name


def _check_name(name: str) -> str:
    # It becomes a file's name, and a part of the keys of DVC's and MLflow's metrics.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name):
        raise ValueError(f"{name!r} is not a name of up to 40 ASCII letters, digits, - and _")
    return name


Name = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_check_name)]
Code = Annotated[str, AfterValidator(_check_code)]
Columns = Annotated[list[Code | None], AfterValidator(_check_columns)]
Encoding = Annotated[str, AfterValidator(_check_encoding)]


class Source(Section):
    """`path` is a file, a folder, or parallel files by language.

    `member` picks files in a folder or a zip archive. `name` is that of the dev or test set that
    the entry belongs to. `role` and `weight` are for training pairs; null is in_domain, and a
    weight that suits the role and its size.
    """

    path: str | dict[Code, str]
    name: Name | None = None
    role: Literal["in_domain", "general", "dictionary"] | None = None
    weight: float | None = Field(None, ge=0.001, le=100)
    columns: Columns = ["en", "es"]
    encoding: Encoding = "utf-8"
    check_languages: bool = True
    unescape: bool = True
    member: str | None = None
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$")

    @property
    def places(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else list(self.path.values())

    @field_validator("path")
    @classmethod
    def _holds_no_secret(cls, path: str | dict[str, str]) -> str | dict[str, str]:
        """DVC copies params into dvc.lock word for word, so a secret is refused outright."""
        for place in filter(is_url, [path] if isinstance(path, str) else path.values()):
            if redact(place) != place:
                raise ValueError(
                    "a URL must hold no credentials, which would be committed in dvc.lock: "
                    "put them in ~/.netrc, or download the file and give its path"
                )
        return path


def parse_sources(entries: Any, **defaults: Any) -> list[Source]:
    """Read nothing, one entry or a list of them. Raises ValueError, as a validator does."""
    if entries is None:
        return []
    sources = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if not entry or not isinstance(entry, str | dict):
            raise ValueError("give a path, a URL, {LANGUAGE: FILE, ...} or a list of those")
        named = {}
        if isinstance(entry, dict):
            entry = dict(entry)
            named = {key: entry.pop(key) for key in ("name", "role", "weight") if key in entry}
        if isinstance(role := named.get("role"), str):
            named["role"] = role.replace("-", "_")
        parallel = isinstance(entry, dict) and all(CODE.fullmatch(str(key)) for key in entry)
        if parallel and len(entry) < 2:
            raise ValueError("give {path: FILE, ...}, or one file for each of two languages")
        values = {"path": entry} if isinstance(entry, str) or parallel else entry
        try:
            source = Source.parse(defaults | values | named, "entry")
        except UserError as error:
            raise ValueError(str(error).removeprefix("entry: ")) from None
        if source.sha256 and len(source.places) > 1:
            raise ValueError("sha256 is the checksum of one file, but path names several")
        sources.append(source)
    return sources


def is_url(place: str) -> bool:
    return "://" in place


def file_name(place: str) -> str:
    name = PurePosixPath(unquote(urlsplit(place).path) if is_url(place) else place).name
    return "corpus" if name in ("", "..") else name
