"""Text in, translations out: the one path that the CLI, evaluation, MLflow and the server share."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from attnmt import paths
from attnmt.bundle import Bundle
from attnmt.errors import UserError
from attnmt.inference.chunks import in_chunks
from attnmt.inference.glossary import Glossary
from attnmt.inference.glossary_file import read_glossary
from attnmt.inference.jobs import Job, Planner
from attnmt.inference.lines import Choice, Line, join_line, rank_line
from attnmt.inference.sentences import Piece, split_line, tidy
from attnmt.references import locate
from attnmt.results import CUT, Translation
from attnmt.runtime.choice import choose_engine
from attnmt.search.config import DecodeConfig
from attnmt.search.defaults import default_decoding
from attnmt.search.searcher import Searcher
from attnmt.text.slots import mark_pair, mark_source
from attnmt.text.tokenizer import Tokenizer

T = TypeVar("T")
MAX_CHARACTERS = 100_000
MAX_SCORED_CHARACTERS = 5_000
MAX_NBEST = 32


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
        self._tokenizer = Tokenizer.load(self.bundle.folder)
        if isinstance(glossary, str | Path):
            glossary = read_glossary(Path(glossary), self.bundle.directions)
        self._glossary = Glossary(glossary, self._tokenizer.lexicon) if glossary else None
        self._engine = choose_engine(self.bundle, device, self.decoding.exact)
        self._searcher = Searcher(self._engine, self.decoding)

    @overload
    def translate(self, texts: str, to: str | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, texts: Sequence[str], to: str | None = None) -> list[str]: ...
    def translate(self, texts: str | Sequence[str], to: str | None = None) -> str | list[str]:
        """`to` is the target language, and is needed only if the model has several."""
        if isinstance(texts, str):
            return self.translate([texts], to)[0]
        planner, texts = self._planner(to), _checked(texts, MAX_CHARACTERS)

        def run(rows: list[int]) -> list[str]:
            return list(map(join_line, self._lines([texts[row] for row in rows], planner)))

        return self._in_chunks(texts, run)

    def details(
        self, texts: Sequence[str], to: str | None = None, nbest: int = 1, attention: bool = False
    ) -> list[list[Translation]]:
        """For each text, what `translate` gives and up to `nbest` - 1 runners-up, with scores."""
        if not 1 <= nbest <= MAX_NBEST:
            raise UserError(f"nbest must be from 1 to {MAX_NBEST}")
        if attention and not self.bundle.model.attends:
            raise UserError("this model has no attention, so it has no alignments or heat maps")
        planner, texts = self._planner(to), _checked(texts, MAX_CHARACTERS)

        def run(rows: list[int]) -> list[list[Translation]]:
            lines = self._lines([texts[row] for row in rows], planner)
            choices = [part for line in lines for part in line if isinstance(part, Choice)]
            if nbest > 1:
                self._add_others(choices, planner, nbest)
            if attention:
                self._add_attention([c for one in choices for c in (one, *one.others)], planner)
            return [rank_line(line, nbest, attention) for line in lines]

        return self._in_chunks(texts, run)

    def score(
        self, sources: Sequence[str], targets: Sequence[str], to: str | None = None
    ) -> list[float]:
        """The mean log-probability of each target's tokens, given its source."""
        sources, targets = (_checked(x, MAX_SCORED_CHARACTERS) for x in (sources, targets))
        if len(sources) != len(targets):
            raise UserError(f"there are {len(sources)} sources and {len(targets)} targets")
        tokenizer, to = self._tokenizer, self.direction(to)[1]

        def run(rows: list[int]) -> list[float]:
            pairs = [
                mark_pair(mark_source(tidy(sources[row]), tokenizer.lexicon), tidy(targets[row]))
                for row in rows
            ]
            found = self._searcher.score(
                tokenizer.encode_sources([source for source, _ in pairs], to),
                tokenizer.encode_targets([target for _, target in pairs]),
            )
            return [one.log_prob / len(one.tokens) for one in found]

        return self._in_chunks(sources, run)

    def direction(self, to: str | None = None) -> tuple[str, str]:
        """The first of the model's (source language, target language) that leads to `to`."""
        targets = self._tokenizer.targets
        if to is None and len(targets) == 1:
            to = targets[0]
        if to not in targets:
            asked = f"not {to}" if to else "so say which, with --to"
            raise UserError(f"this model translates into {' and '.join(targets)}, {asked}")
        return next(pair for pair in self.bundle.directions if pair[1] == to)

    def _planner(self, to: str | None) -> Planner:
        return Planner(self._tokenizer, self.direction(to)[1], self._glossary)

    def _in_chunks(self, texts: list[str], run: Callable[[list[int]], list[T]]) -> list[T]:
        return in_chunks(texts, run, self._engine.workers, 24 * self._engine.batch_tokens)

    def _lines(self, texts: list[str], planner: Planner) -> list[Line]:
        language = self.direction(planner.to)[0]
        splits = [split_line(text, language, self._tokenizer.lexicon) for text in texts]
        plans = planner.plan([part for line in splits for part in line if isinstance(part, Piece)])
        choices = iter(
            self._choose([x for plan in plans for x in plan if isinstance(x, Job)], planner)
        )
        planned = iter(plans)
        return [
            [
                x if isinstance(x, str) else next(choices)
                for part in line
                for x in ([part] if isinstance(part, str) else next(planned))
            ]
            for line in splits
        ]

    def _choose(self, jobs: list[Job], planner: Planner, final: bool = False) -> list[Choice]:
        found = self._searcher.best([job.task for job in jobs])
        if any(one.cut for one in found):
            logging.getLogger("attnmt").warning(CUT)
        choices = list(map(Choice, jobs, found, planner.texts(jobs, [one.tokens for one in found])))
        if self._glossary and not final:
            rows = [n for n, one in enumerate(choices) if planner.lacks_terms(one.job, one.text)]
            forced = planner.jobs([jobs[row].piece for row in rows], force_terms=True)
            for row, choice in zip(rows, self._choose(forced, planner, final=True), strict=True):
                choices[row] = choice
        return choices

    def _add_others(self, choices: list[Choice], planner: Planner, count: int) -> None:
        found = self._searcher.others([choice.job.task for choice in choices], count)
        for choice, others in zip(choices, found, strict=True):
            jobs = [choice.job] * len(others)
            texts = planner.texts(jobs, [other.tokens for other in others])
            choice.others = [
                other
                for other in map(Choice, jobs, others, texts)
                if not planner.lacks_terms(other.job, other.text)
            ]

    def _add_attention(self, choices: list[Choice], planner: Planner) -> None:
        outputs = [choice.hypothesis.tokens for choice in choices]
        weights = self._searcher.attention([c.job.task.source for c in choices], outputs)
        for choice, output, one in zip(choices, outputs, weights, strict=True):
            choice.attention = planner.word_attention(choice.job, output, one)


def _checked(texts: Sequence[str], limit: int) -> list[str]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UserError(f"text {number} is {type(text).__name__}, not a string")
        if len(text) > limit:
            raise UserError(f"text {number} has {len(text):,} characters; the limit is {limit:,}")
    return texts
