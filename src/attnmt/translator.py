"""Text in, translations out: the one path that the CLI, evaluation, MLflow and the server share."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, overload

from attnmt import paths
from attnmt.decoding.config import DecodeConfig
from attnmt.errors import UserError
from attnmt.inference.chunks import in_chunks
from attnmt.inference.defaults import default_decoding
from attnmt.inference.glossary_file import read_glossary
from attnmt.inference.helpers import Helpers
from attnmt.inference.results import CUT, Translation
from attnmt.inference.worker import Worker
from attnmt.model.bundle import Bundle
from attnmt.tracking.references import locate

MAX_CHARACTERS = 100_000
MAX_SCORED_CHARACTERS = 5_000
MAX_NBEST = 32
# In characters. Helper processes repay their loading within a huge call. After a large one they are
# started for the next, so that a program with just one such call pays nothing for them.
_LARGE, _HUGE = 30_000, 200_000


class Translator:
    """A loaded model. Threads may share one.

    `model` is a folder, `@champion`, a version or a `models:/` URI. `glossary` is a file or a
    mapping of source terms to target terms. `decoding` overrides the keys of `decode` in
    params.yaml, such as `beam=1`.
    """

    def __init__(
        self,
        model: str | int | Path = paths.MODEL,
        *,
        device: str = "auto",
        glossary: str | Path | Mapping[str, str] | None = None,
        **decoding: Any,
    ) -> None:
        self.bundle = Bundle.open(locate(model))
        settings = default_decoding(self.bundle.folder) | decoding
        self.decoding = DecodeConfig.parse(settings, "decode")
        if isinstance(glossary, str | Path):
            glossary = read_glossary(Path(glossary), self.bundle.directions)
        terms = dict(glossary or {})
        self._worker = Worker(self.bundle, device, terms, self.decoding)
        bundle = replace(self.bundle, folder=self.bundle.folder.absolute())
        again = partial(Worker.again, bundle, terms, self.decoding)
        self._helpers = Helpers(self._worker, again, self._worker.engine.workers - 1)

    @overload
    def translate(self, texts: str, to: str | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, texts: Sequence[str], to: str | None = None) -> list[str]: ...
    def translate(self, texts: str | Sequence[str], to: str | None = None) -> str | list[str]:
        """`to` is the target language, and is needed only if the model has several."""
        if isinstance(texts, str):
            return self.translate([texts], to)[0]
        to, texts = self.direction(to)[1], _checked(texts, MAX_CHARACTERS)
        found = self._share_out(Worker.translate, texts, texts, to)
        _warn_if_any(cut for _, cut in found)
        return [text for text, _ in found]

    def details(
        self, texts: Sequence[str], to: str | None = None, nbest: int = 1, attention: bool = False
    ) -> list[list[Translation]]:
        """For each text, what `translate` gives and up to `nbest` - 1 runners-up, with scores."""
        if not 1 <= nbest <= MAX_NBEST:
            raise UserError(f"nbest must be from 1 to {MAX_NBEST}")
        if attention and not self.bundle.model.attends:
            raise UserError("this model has no attention, so it has no alignments or heat maps")
        to, texts = self.direction(to)[1], _checked(texts, MAX_CHARACTERS)
        found = self._share_out(Worker.details, texts, texts, to, nbest, attention)
        _warn_if_any(best.cut for best, *_ in found)
        return found

    def score(
        self, sources: Sequence[str], targets: Sequence[str], to: str | None = None
    ) -> list[float]:
        """The mean log-probability of each target's tokens, given its source."""
        sources, targets = (_checked(x, MAX_SCORED_CHARACTERS) for x in (sources, targets))
        if len(sources) != len(targets):
            raise UserError(f"there are {len(sources)} sources and {len(targets)} targets")
        pairs = list(zip(sources, targets, strict=True))
        return self._share_out(Worker.score, pairs, sources, self.direction(to)[1])

    def direction(self, to: str | None = None) -> tuple[str, str]:
        """The first of the model's (source language, target language) that leads to `to`."""
        targets = self._worker.tokenizer.targets
        if to is None and len(targets) == 1:
            to = targets[0]
        if to not in targets:
            asked = f"not {to}" if to else "so say which, with --to"
            raise UserError(f"this model translates into {' and '.join(targets)}, {asked}")
        return next(pair for pair in self.bundle.directions if pair[1] == to)

    def _share_out[T](
        self, method: Callable[..., list[T]], items: Sequence[Any], texts: list[str], *rest: Any
    ) -> list[T]:
        """A worker's `method` on chunks of `items`, whose cost is judged by their `texts`."""
        size, engine = sum(map(len, texts)), self._worker.engine
        if size >= _HUGE:
            self._helpers.start()

        def run(rows: list[int]) -> list[T]:
            if len(rows) == len(items):  # One chunk gains nothing from a trip to a helper.
                return method(self._worker, items, *rest)
            return self._helpers.call(method, [items[row] for row in rows], *rest)

        found = in_chunks(texts, run, engine.workers, 64 * engine.batch_tokens)
        if size >= _LARGE:
            self._helpers.start()
        return found


def _warn_if_any(cuts: Iterable[bool]) -> None:
    if any(cuts):
        logging.getLogger("attnmt").warning(CUT)


def _checked(texts: Sequence[str], limit: int) -> list[str]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UserError(f"text {number} is {type(text).__name__}, not a string")
        if len(text) > limit:
            raise UserError(f"text {number} has {len(text):,} characters; the limit is {limit:,}")
    return texts
