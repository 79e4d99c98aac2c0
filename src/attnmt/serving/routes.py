"""The API: LibreTranslate's routes, and our own for the page and for health."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from pydantic_core import to_json

from attnmt.common.languages import language_name
from attnmt.documents import SUFFIXES, media_type
from attnmt.inference.results import Translation
from attnmt.serving import limits, schema
from attnmt.serving.access import authorise
from attnmt.serving.body import JSON, read_fields
from attnmt.serving.catalogue import Route
from attnmt.serving.connections import while_connected
from attnmt.serving.downloads import Downloads
from attnmt.serving.follower import Follower
from attnmt.serving.service import REASONS, UNSUPPORTED, Service
from attnmt.serving.uploads import Uploads

_WARNINGS = {
    "cut": "a translation was cut at the length limit",
    UNSUPPORTED: "a text was not translated, as no model has its languages",
}


class Routes:
    """The docstrings of the public methods are shown in the OpenAPI docs."""

    def __init__(self, service: Service, key: str | None) -> None:
        self._service, self._key = service, key
        self._uploads, self._downloads = Uploads(service), Downloads()

    async def translate(self, request: Request) -> Response:
        """Translate a text or a list. The header `X-Model` names the version that answered."""
        async with self._asked(request, schema.TranslateRequest) as asked:
            texts, format = asked.texts, asked.format
            routes, detected = await self._service.plan(texts, asked.source, asked.target, format)
            nbest = asked.alternatives + 1
            results = await self._service.translate(texts, routes, nbest, format=format)

        reply: dict[str, Any] = {"translatedText": [found[0].text for found in results]}
        if asked.alternatives:
            reply["alternatives"] = [[other.text for other in found[1:]] for found in results]
        if detected:
            reply["detectedLanguage"] = detected
        doubts = {doubt for found in results for doubt in found[0].doubts}
        if doubts:
            reply["doubts"] = [found[0].doubts for found in results]
        if isinstance(asked.q, str):
            reply = {name: values[0] for name, values in reply.items()}
        if warnings := [text for doubt, text in _WARNINGS.items() if doubt in doubts]:
            reply["warning"] = "; ".join(warnings)
        return _reply(reply, routes)

    async def translate_file(self, request: Request) -> Response:
        """Translate a document into one of the same format, and give the address to fetch it at."""
        async with self._asked(request, schema.FileRequest) as asked:
            self._downloads.make_room(len(asked.file.data))  # To refuse before the work is done.
            file, route, detected, doubts = await self._uploads.translate(asked)
        url = f"{_own_url(request)}/download_file/{self._downloads.add(file)}/{quote(file.name)}"
        reply = schema.TranslatedFile(
            translatedFileUrl=url, detectedLanguage=detected, doubts=doubts
        )
        return _reply(reply, [route])

    async def download_file(self, token: str, name: str) -> Response:
        """Fetch a translated file. The address is its secret, so this takes no key."""
        file = self._downloads.fetch(token)
        headers = {
            "Content-Type": media_type(file.name),
            "Content-Disposition": f"attachment; filename*=utf-8''{quote(file.name, safe='')}",
            # An uploaded web page must never run as one of this server's.
            "Content-Security-Policy": "sandbox",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(file.data, headers=headers)

    async def detect(self, request: Request) -> Response:
        """Name the language of a text, or of a list as a whole, even if it is not served."""
        async with self._asked(request, schema.TextsRequest) as asked:
            return _reply(await self._service.detect(["\n".join(asked.texts)], asked.format))

    async def sentences(self, request: Request) -> Response:
        """Translate one text, and tell which part of the translation each sentence became."""
        async with self._asked(request, schema.SentencesRequest) as asked:
            text = asked.q
            [route], detected = await self._service.plan([text], asked.source, asked.target, "text")
            if isinstance(route, str):
                model, parts = None, [schema.Part(text=text, doubts=_explained([route]))]
            else:
                translate = partial(route.served.translator.parts, to=route.target)
                model = route.served.label
                parts = [
                    schema.Part(text=each.text, source=source, doubts=_explained(each.doubts))
                    for source, each in await self._service.run(translate, text)
                ]
        language = detected[0] if detected else None
        return _reply(
            schema.Sentences(model=model, detectedLanguage=language, parts=parts), [route]
        )

    async def explain(self, request: Request) -> Response:
        """Translate a text or one of its sentences, with scores and attention weights."""
        async with self._asked(request, schema.ExplainRequest) as asked:
            route, _ = await self._service.one_route(asked.q, asked.source, asked.target)
            translator, nbest = route.served.translator, asked.alternatives + 1
            if asked.sentence is None:
                attends = translator.bundle.model.attends
                [found] = await self._service.translate([asked.q], [route], nbest, attends)
            else:
                details = partial(
                    translator.sentence_details, to=route.target, index=asked.sentence, nbest=nbest
                )
                found = await self._service.run(details, asked.q)
        candidates = list(map(_candidate, found))
        return _reply(schema.Explained(model=route.served.label, translations=candidates), [route])

    async def languages(self) -> list[schema.Language]:
        """List the models' languages, each with those that it can be translated into."""
        return self._service.catalogue.languages()

    async def settings(self) -> schema.Settings:
        """Tell a client the limits, the file formats, and the languages to offer first."""
        source, target = (
            schema.NamedLanguage(code=code, name=language_name(code))
            for code in next(iter(self._service.catalogue.routes))
        )
        return schema.Settings(
            language=schema.FirstDirection(source=source, target=target),
            keyRequired=bool(self._key),
            apiKeys=bool(self._key),
            charLimit=limits.MAX_CHARACTERS,
            supportedFilesFormat=list(SUFFIXES),
        )

    async def health(self) -> schema.Health:
        """Name the versions being served, and say whether they are in step with their aliases."""
        models = list(map(_health, self._service.followers))
        shown = next((model for model in models if model.problem), models[0])
        return schema.Health(**dict(shown), models=models, api_key_required=bool(self._key))

    @asynccontextmanager
    async def _asked[Q: schema.BaseRequest](
        self, request: Request, kind: type[Q]
    ) -> AsyncIterator[Q]:
        """Read and check a request, and cancel the block if its client leaves."""
        fields = await read_fields(request, with_file=kind is schema.FileRequest)
        authorise(self._key, request.headers, fields)
        asked = kind.parse(fields)
        async with while_connected(request):
            yield asked


def _reply(content: Any, routes: Iterable[Route | str] = ()) -> Response:
    labels = [quote(x.served.label) for x in dict.fromkeys(routes) if isinstance(x, Route)]
    headers = {"X-Model": ", ".join(dict.fromkeys(labels))} if labels else None
    return Response(to_json(content), headers=headers, media_type=JSON)


def _own_url(request: Request) -> str:
    """The address that the client used. A false header would mislead only its sender."""
    url, headers = request.base_url, request.headers
    scheme, host, prefix = (
        headers.get(f"x-forwarded-{name}", own).partition(",")[0]
        for name, own in (("proto", url.scheme), ("host", url.netloc), ("prefix", ""))
    )
    return f"{scheme}://{host}{prefix.rstrip('/')}"


def _explained(doubts: Iterable[str]) -> dict[str, str]:
    return {doubt: REASONS[doubt] for doubt in doubts}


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
        doubts=_explained(translation.doubts),
    )


def _health(follower: Follower) -> schema.ModelHealth:
    served, problem = follower.served, follower.problem
    return schema.ModelHealth(
        status="stale" if problem else "ok",
        model=served.label,
        version=served.version.version if served.version else None,
        id=served.translator.bundle.id,
        directions=served.translator.bundle.directions,
        following=follower.alias,
        problem=problem,
    )
