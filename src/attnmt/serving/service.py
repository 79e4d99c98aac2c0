"""What the server does, apart from HTTP: find each text's model, and queue the work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from attnmt.inference.parts import Format
from attnmt.inference.results import DOUBTS, Translation
from attnmt.serving.batcher import Batcher
from attnmt.serving.catalogue import Catalogue, Route
from attnmt.serving.follower import Follower
from attnmt.serving.schema import AUTO, Detected
from attnmt.translator import Translator

UNSUPPORTED = "unsupported_language"
REASONS = DOUBTS | {UNSUPPORTED: "kept as it is, as no model translates it"}


@dataclass(frozen=True, slots=True)
class Search:
    """Translates texts. Requests share a batch only if they agree on all of this."""

    translator: Translator
    to: str
    nbest: int = 1
    attention: bool = False
    format: Format = "text"

    def __call__(self, texts: list[str]) -> list[list[Translation]]:
        return self.translator.details(texts, self.to, self.nbest, self.attention, self.format)


class Plan(NamedTuple):
    """For each text: its route, or the key in REASONS of why it is kept; and with `auto`, why."""

    routes: list[Route | str]
    detected: list[Detected]


class Service:
    """With `keep_unsupported`, a text that no model translates is returned and not refused."""

    def __init__(self, followers: Sequence[Follower], keep_unsupported: bool = False) -> None:
        self.followers, self._keep_unsupported = followers, keep_unsupported
        self._batcher = Batcher()
        self._catalogue = Catalogue([follower.served for follower in followers])
        self._catalogue.refuse_unreachable()

    @property
    def catalogue(self) -> Catalogue:
        """The present models. A request that keeps this finishes on the versions it began with."""
        models = [follower.served for follower in self.followers]
        if models != self._catalogue.models:
            self._catalogue = Catalogue(models)
        return self._catalogue

    async def detect(
        self, texts: list[str], format: Format, target: str | None = None
    ) -> list[Detected]:
        """Each text's language. In doubt, one that can be translated into `target` is chosen."""
        catalogue = self.catalogue
        sources = [route.source for route in catalogue.routes_into(target)] if target else []
        return await self._batcher.run(
            lambda texts: catalogue.detector.detect(texts, format, sources), texts
        )

    async def plan(self, texts: list[str], source: str, target: str, format: Format) -> Plan:
        """Refuses the request only if none of its texts is in a language that is served."""
        catalogue = self.catalogue
        detected = []
        if source == AUTO and (catalogue.routes_into(target) or self._keep_unsupported):
            detected = await self.detect(texts, format, target)
        sources = [each.language for each in detected] or [source] * len(texts)
        routes = {code: _route_or_reason(catalogue, code, target) for code in set(sources)}
        if set(routes.values()) == {UNSUPPORTED} and not self._keep_unsupported:
            raise catalogue.unsupported(sources[0], target, bool(detected))
        return Plan([routes[code] for code in sources], detected)

    async def one_route(
        self, text: str, source: str, target: str, format: Format = "text"
    ) -> tuple[Route, Detected | None]:
        """The route of a text that has to be translated, and with `auto` its language."""
        [route], detected = await self.plan([text], source, target, format)
        if isinstance(route, str):
            code = detected[0].language if detected else source
            raise self.catalogue.unsupported(code, target, bool(detected))
        return route, detected[0] if detected else None

    async def translate(
        self,
        texts: list[str],
        routes: Sequence[Route | str],
        nbest: int = 1,
        attention: bool = False,
        format: Format = "text",
    ) -> list[list[Translation]]:
        """Each text's translations, best first, by its route."""
        results = {}
        for route in dict.fromkeys(routes):
            own = [text for text, other in zip(texts, routes, strict=True) if other == route]
            if isinstance(route, str):
                found = [[Translation(text, 0.0, doubts=(route,))] for text in own]
            else:
                search = Search(route.served.translator, route.target, nbest, attention, format)
                found = await self._batcher.run(search, own)
            results[route] = iter(found)
        return [next(results[route]) for route in routes]

    async def run[T](self, function: Callable[[str], T], text: str) -> T:
        """`function(text)`, in the queue that the text's length puts it in."""
        [result] = await self._batcher.run(lambda texts: list(map(function, texts)), [text])
        return result


def _route_or_reason(catalogue: Catalogue, source: str, target: str) -> Route | str:
    if route := catalogue.route(source, target):
        return route
    return "already_translated" if catalogue.needs_no_translation(source, target) else UNSUPPORTED
