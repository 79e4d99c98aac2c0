"""The models that are being served at one moment, and which of them answers a request."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from attnmt.common.languages import base_language, language_name
from attnmt.common.pairs import Direction
from attnmt.errors import UserError
from attnmt.serving.detection import Detector
from attnmt.serving.follower import Served
from attnmt.serving.schema import Language


class Route(NamedTuple):
    """A model, and the direction in its own codes."""

    served: Served
    source: str
    target: str


class Catalogue:
    """Where two models have the same direction, the earlier one answers."""

    def __init__(self, models: Sequence[Served]) -> None:
        self.models = list(models)
        self.routes: dict[Direction, Route] = {}
        for served in models:
            for direction in served.translator.bundle.directions:
                self.routes.setdefault(direction, Route(served, *direction))

    def refuse_unreachable(self) -> None:
        """Raise if a model has no direction of its own."""
        answering = [route.served for route in self.routes.values()]
        for number, served in enumerate(self.models, 1):
            if served not in answering:
                raise UserError(
                    f"--model number {number} ({served.label}) would never answer, as an earlier "
                    f"one translates {_listed(served.translator.bundle.directions)} too: "
                    "serve it on another --port"
                )

    def route(self, source: str, target: str) -> Route | None:
        """`es-MX` and `spa` find `es`, unless a model has that very code."""
        if route := self.routes.get((source, target)):
            return route
        matches = [x for x in self.routes_into(target) if _are_alike(x.source, source)]
        return max(
            matches,
            key=lambda x: (_is_spelt(x.target, target), _is_spelt(x.source, source)),
            default=None,
        )

    def routes_into(self, target: str) -> list[Route]:
        return [route for route in self.routes.values() if _are_alike(route.target, target)]

    def needs_no_translation(self, source: str, target: str) -> bool:
        return _are_alike(source, target) and any(_are_alike(x, target) for x in self._codes)

    def unsupported(self, source: str, target: str, is_detected: bool = False) -> UserError:
        named = f"{source} (detected)" if is_detected else source
        offered = _listed(list(self.routes))
        return UserError(f"{named} to {target} is not supported: this server translates {offered}")

    def languages(self) -> list[Language]:
        """Every language on either side: clients look targets' names up in the same list."""
        return [
            Language(
                code=code,
                name=language_name(code),
                targets=[target for source, target in self.routes if source == code],
            )
            for code in self._codes
        ]

    @cached_property
    def detector(self) -> Detector:
        words: dict[str, dict[str, int]] = {}
        for served, *direction in self.routes.values():
            for code in direction:
                words.setdefault(code, served.translator.profile.words[code])
        return Detector(words)

    @property
    def _codes(self) -> list[str]:
        return list(dict.fromkeys(code for direction in self.routes for code in direction))


def _are_alike(code: str, other: str) -> bool:
    return base_language(code) == base_language(other)


def _is_spelt(code: str, other: str) -> bool:
    return code.lower().replace("_", "-") == other.lower().replace("_", "-")


def _listed(directions: Sequence[Direction]) -> str:
    return ", ".join(" to ".join(direction) for direction in directions)
