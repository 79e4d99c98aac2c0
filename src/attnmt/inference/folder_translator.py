"""The translator of a model folder: it checks its input, and shares it out among the cores."""

import json
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, overload

import numpy as np

from attnmt import paths
from attnmt.common.processes import Pool
from attnmt.common.section import read_yaml
from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.devices import device_lock
from attnmt.errors import UserError
from attnmt.inference.loaded import LoadedModel
from attnmt.inference.parts import MAX_CHARACTERS, Format
from attnmt.inference.results import DoubtSummary, Translation
from attnmt.inference.translate import score, translate, translate_bare
from attnmt.model.bundle import DECODING, Bundle

MAX_SCORED_CHARACTERS = 5_000
MAX_NBEST = 32
# In characters. Worker processes repay their loading within a huge call. After a large one they are
# started for the next, so that a program with just one such call pays nothing for them.
_LARGE, _HUGE = 30_000, 200_000
# In characters too: what a line costs on top of its own, and the least that is worth a thread.
_LINE_COST, _SMALLEST_CHUNK = 8, 450


class FolderTranslator:
    """A loaded model folder. Threads may share one.

    `glossary` maps source terms to target terms. `decoding` overrides the keys of `decode` in
    params.yaml, such as `beam=1`. The models of an `ensemble` are searched together with this one.
    """

    def __init__(
        self,
        bundle: Bundle,
        *,
        device: str = "auto",
        glossary: Mapping[str, str] | None = None,
        ensemble: Sequence[Bundle] = (),
        **decoding: Any,
    ) -> None:
        self.bundle, self.ensemble, terms = bundle, ensemble, dict(glossary or {})
        self.decoding = DecodeConfig.parse(default_decoding(bundle.folder) | decoding, "decode")
        model = LoadedModel.load(bundle, device, terms, self.decoding, ensemble)
        bundle = replace(bundle, folder=bundle.folder.absolute())
        reload = partial(LoadedModel.reload, bundle, device, terms, self.decoding, ensemble)
        self._pool = Pool(model, reload, model.searcher.engine.workers, device_lock(device))

    @overload
    def translate(self, texts: str, to: str | None = None, format: Format = "text") -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, texts: Sequence[str], to: str | None = None, format: Format = "text"
    ) -> list[str]: ...
    def translate(
        self, texts: str | Sequence[str], to: str | None = None, format: Format = "text"
    ) -> str | list[str]:
        """Translate a text or a list. `to` is needed only if the model has several targets."""
        found = [best for (best,) in self.details(texts, to, format=format, scored=False)]
        if any("cut" in best.doubts for best in found):
            summary = DoubtSummary()
            summary.add(found)
            logging.getLogger("attnmt").warning(summary.text("text"))
        return found[0].text if isinstance(texts, str) else [best.text for best in found]

    def details(
        self,
        texts: Sequence[str],
        to: str | None = None,
        nbest: int = 1,
        attention: bool = False,
        format: Format = "text",
        scored: bool = True,
    ) -> list[list[Translation]]:
        """For each text, what `translate` gives and up to `nbest` - 1 runners-up, with doubts.

        Unless `scored`, greedy search saves time by leaving scores as NaN.
        """
        if not 1 <= nbest <= MAX_NBEST:
            raise UserError(f"nbest must be from 1 to {MAX_NBEST}")
        if attention and not self.bundle.model.attends:
            raise UserError("this model has no attention, so it has no alignments or heat maps")
        if format not in ("text", "html", "fragment"):
            raise UserError(f"format must be text, html or fragment, not {format}")
        to, texts = self.direction(to)[1], _checked(texts, MAX_CHARACTERS)
        function = partial(
            translate,
            to=to,
            nbest=nbest,
            attention=attention,
            scored=scored,
            format=format,
        )
        return self._in_parallel(function, texts, texts)

    def translate_bare(self, texts: Sequence[str], to: str | None = None) -> list[str]:
        """What the network gives by itself, to measure what handling the text costs or gains."""
        to, texts = self.direction(to)[1], _checked(texts, MAX_CHARACTERS)
        return self._in_parallel(partial(translate_bare, to=to), texts, texts)

    def score(
        self, sources: Sequence[str], targets: Sequence[str], to: str | None = None
    ) -> list[float]:
        """The mean log-probability of each target's tokens, given its source."""
        sources, targets = (_checked(x, MAX_SCORED_CHARACTERS) for x in (sources, targets))
        if len(sources) != len(targets):
            raise UserError(f"there are {len(sources)} sources and {len(targets)} targets")
        pairs = list(zip(sources, targets, strict=True))
        return self._in_parallel(partial(score, to=self.direction(to)[1]), pairs, sources)

    def direction(self, to: str | None = None) -> tuple[str, str]:
        """The first of the model's (source language, target language) that leads to `to`."""
        return self.directions(to)[0]

    def directions(self, to: str | None = None) -> list[tuple[str, str]]:
        """All of those."""
        targets = self._pool.state.tokenizer.targets
        if to is None and len(targets) == 1:
            to = targets[0]
        if to not in targets:
            asked = f"not {to}" if to else "so say which, with --to"
            raise UserError(f"this model translates into {' and '.join(targets)}, {asked}")
        return [pair for pair in self.bundle.directions if pair[1] == to]

    def _in_parallel[T, R](
        self, function: Callable[[LoadedModel, list[T]], list[R]], items: list[T], texts: list[str]
    ) -> list[R]:
        """Run `function` on chunks of `items`, whose cost is judged by their `texts`."""
        pool, size = self._pool, sum(map(len, texts))
        chunks = make_chunks(texts, pool.size, 64 * pool.state.searcher.engine.batch_tokens)
        if size >= _HUGE:
            pool.start()
        if len(chunks) < 2:
            with pool.guard:
                found = function(pool.state, items)
        else:
            parts = pool.map(function, ([items[row] for row in rows.tolist()] for rows in chunks))
            shuffled = [result for part in parts for result in part]
            found = [shuffled[place] for place in np.argsort(np.concatenate(chunks)).tolist()]
        if size >= _LARGE:
            pool.start()
        return found


def make_chunks(texts: Sequence[str], workers: int, size: int) -> list[np.ndarray]:
    """Split the texts' indices into chunks of at most about `size` characters.

    Texts of similar length go together, which saves padding. Each such group is split round-robin
    into a chunk for each worker, so that the workers finish together.
    """
    costs = np.fromiter(map(len, texts), np.int64) + _LINE_COST
    total = int(costs.sum())
    workers = max(1, min(workers, total // _SMALLEST_CHUNK, len(texts)))
    groups = math.ceil(total / (size * workers))
    if workers * groups < 2:
        return [np.arange(len(texts))]
    order = np.argsort(-costs, kind="stable")
    cuts = np.searchsorted(costs[order].cumsum(), np.arange(1, groups) * total / groups)
    return [rows[first::workers] for rows in np.split(order, cuts) for first in range(workers)]


def default_decoding(folder: Path) -> dict[str, Any]:
    """A model's own search settings: a registered version's, or those of its project."""
    root = folder.absolute().parent.parent
    try:
        if (file := folder / DECODING).is_file():
            return dict(json.loads(file.read_bytes()))
        if folder.absolute() == root / paths.MODEL and (file := root / paths.PARAMS).is_file():
            return dict(read_yaml(file).get("decode") or {})
    except (ValueError, TypeError) as error:
        raise UserError(f"cannot read the decode settings in {file}: {error}") from None
    return {}


def _checked(texts: Sequence[str], limit: int) -> list[str]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UserError(f"text {number} is {type(text).__name__}, not a string")
        if len(text) > limit:
            raise UserError(f"text {number} has {len(text):,} characters; the limit is {limit:,}")
    return texts
