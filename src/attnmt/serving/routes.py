"""The API: LibreTranslate's routes, and our own for the heat map and for health."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from pydantic_core import to_json

from attnmt.common.languages import base_language, language_name
from attnmt.common.pairs import Direction
from attnmt.errors import UserError
from attnmt.inference.results import DOUBTS, Translation
from attnmt.serving import schema
from attnmt.serving.access import authorise
from attnmt.serving.batcher import Batcher, Search
from attnmt.serving.body import JSON, read_fields
from attnmt.serving.follower import Follower
from attnmt.serving.schema import Language


class Routes:
    """The docstrings of the public methods are shown in the OpenAPI docs."""

    def __init__(self, follower: Follower, key: str | None) -> None:
        self._follower = follower
        self._key = key
        self._batcher = Batcher()

    async def translate(self, request: Request) -> Response:
        """Translate a text or a list. The header `X-Model` names the version that answered."""
        asked = await self._read(request, schema.TranslateRequest)
        served = self._follower.served
        translator = served.translator
        source, target = choose_direction(translator.bundle.directions, asked.source, asked.target)
        search = Search(translator, target, asked.alternatives + 1, format=asked.format)
        results = await self._batcher.translate(search, asked.texts)
        texts = [found[0].text for found in results]
        others = [[other.text for other in found[1:]] for found in results]

        reply: dict[str, Any] = {"translatedText": texts}
        if asked.alternatives:
            reply["alternatives"] = others
        if asked.source == "auto":
            assumed = schema.Detected(language=source, confidence=0)
            reply["detectedLanguage"] = [assumed] * len(texts)
        doubts = dict.fromkeys(doubt for found in results for doubt in found[0].doubts)
        if doubts:
            reply["doubts"] = [found[0].doubts for found in results]
        if isinstance(asked.q, str):
            reply = {name: values[0] for name, values in reply.items()}
        if "cut" in doubts:
            reply["warning"] = "a translation was cut at the length limit"
        return Response(to_json(reply), headers={"X-Model": quote(served.label)}, media_type=JSON)

    async def explain(self, request: Request) -> schema.Explained:
        """Translate one text, with a score and the attention weights for each translation."""
        asked = await self._read(request, schema.ExplainRequest)
        served = self._follower.served
        bundle = served.translator.bundle
        _, target = choose_direction(bundle.directions, asked.source, asked.target)
        search = Search(served.translator, target, asked.alternatives + 1, bundle.model.attends)
        [found] = await self._batcher.translate(search, [asked.q])
        return schema.Explained(model=served.label, translations=[_candidate(one) for one in found])

    async def languages(self) -> list[schema.Language]:
        """List the model's languages, each with those that it can be translated into."""
        return list_languages(self._follower.served.translator.bundle.directions)

    async def health(self) -> schema.Health:
        """Name the version being served, and say whether it is in step with the alias."""
        served, problem = self._follower.served, self._follower.problem
        return schema.Health(
            status="stale" if problem else "ok",
            model=served.label,
            version=served.version.version if served.version else None,
            id=served.translator.bundle.id,
            following=self._follower.alias,
            problem=problem,
            api_key_required=bool(self._key),
        )

    async def _read[Q: schema.BaseRequest](self, request: Request, kind: type[Q]) -> Q:
        fields = await read_fields(request)
        authorise(self._key, request.headers, fields)
        return kind.parse(fields)


def _candidate(translation: Translation) -> schema.Candidate:
    heat_map = None
    if attention := translation.attention:
        weights = attention.weights.astype(float).round(3).tolist()
        heat_map = schema.HeatMap(source=attention.source, target=attention.target, weights=weights)
    return schema.Candidate(
        text=translation.text,
        score=translation.score,
        attention=heat_map,
        cut=translation.cut,
        doubts={doubt: DOUBTS[doubt] for doubt in translation.doubts},
    )


def list_languages(directions: Sequence[Direction]) -> list[Language]:
    """Every language on either side: clients look targets' names up in the same list."""
    codes = dict.fromkeys(code for direction in directions for code in direction)
    return [
        Language(
            code=code,
            name=language_name(code),
            targets=[target for source, target in directions if source == code],
        )
        for code in codes
    ]


def choose_direction(directions: Sequence[Direction], source: str, target: str) -> Direction:
    """`es-MX` and `spa` find `es`. `auto` finds the source language if only one is possible."""
    if (source, target) in directions:
        return source, target
    matches = [
        (known_source, known_target)
        for known_source, known_target in directions
        if base_language(known_target) == base_language(target)
        and (source == "auto" or base_language(known_source) == base_language(source))
    ]
    if len(matches) == 1:
        return matches[0]
    offered = ", ".join(" to ".join(direction) for direction in matches or directions)
    if matches:
        raise UserError(f"{source} to {target} is ambiguous: name one of {offered}")
    raise UserError(f"{source} to {target} is not supported: this model translates {offered}")
