"""The API: LibreTranslate's routes, and our own for the heat map and for health."""

from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from pydantic_core import to_json

from attnmt.inference.results import CUT, Translation
from attnmt.serving import schema
from attnmt.serving.access import admit
from attnmt.serving.batcher import Batcher, Search
from attnmt.serving.body import JSON, read_fields
from attnmt.serving.directions import choose_direction, list_languages
from attnmt.serving.follower import Follower
from attnmt.serving.markup import Markup


class Routes:
    """The docstrings of the public methods are shown in the OpenAPI docs."""

    def __init__(self, follower: Follower, key: str | None) -> None:
        self._follower = follower
        self._key = key
        self._batcher = Batcher()

    async def translate(self, request: Request) -> Response:
        """Translate a text or a list. The header `X-Model` names the version that answered."""
        question = await self._read(request, schema.TranslateQuestion)
        served = self._follower.served
        translator = served.translator
        source, target = choose_direction(
            translator.bundle.directions, question.source, question.target
        )
        if question.format == "html":
            pages = [Markup(text) for text in question.texts]
            pieces = [text for page in pages for text in page.texts]
            results = await self._batcher.translate(Search(translator, target), pieces)
            translations = (found[0].text for found in results)
            texts = [page.fill(translations) for page in pages]
            others: list[list[str]] = [[] for _ in texts]
        else:
            search = Search(translator, target, question.alternatives + 1)
            results = await self._batcher.translate(search, question.texts)
            texts = [found[0].text for found in results]
            others = [[other.text for other in found[1:]] for found in results]

        reply: dict[str, Any] = {"translatedText": texts}
        if question.alternatives:
            reply["alternatives"] = others
        if question.source == "auto":
            assumed = schema.Detected(language=source, confidence=0)
            reply["detectedLanguage"] = [assumed] * len(texts)
        if isinstance(question.q, str):
            reply = {name: values[0] for name, values in reply.items()}
        if any(found[0].cut for found in results):
            reply["warning"] = CUT
        return Response(to_json(reply), headers={"X-Model": quote(served.label)}, media_type=JSON)

    async def explain(self, request: Request) -> schema.Explained:
        """Translate one text, with a score and the attention weights for each translation."""
        question = await self._read(request, schema.ExplainQuestion)
        served = self._follower.served
        bundle = served.translator.bundle
        _, target = choose_direction(bundle.directions, question.source, question.target)
        search = Search(served.translator, target, question.alternatives + 1, bundle.model.attends)
        [found] = await self._batcher.translate(search, [question.q])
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

    async def _read[Q: schema.Question](self, request: Request, kind: type[Q]) -> Q:
        fields = await read_fields(request)
        admit(self._key, request.headers, fields)
        return kind.parse(fields)


def _candidate(translation: Translation) -> schema.Candidate:
    heat_map = None
    if attention := translation.attention:
        weights = attention.weights.astype(float).round(3).tolist()
        heat_map = schema.HeatMap(source=attention.source, target=attention.target, weights=weights)
    return schema.Candidate(
        text=translation.text, score=translation.score, attention=heat_map, cut=translation.cut
    )
