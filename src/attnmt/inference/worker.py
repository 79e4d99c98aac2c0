"""Takes a chunk of checked texts through the model. Threads may share a worker."""

from collections.abc import Mapping

from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.devices import choose_engine
from attnmt.decoding.searcher import Searcher
from attnmt.errors import UserError
from attnmt.inference.glossary import Glossary
from attnmt.inference.jobs import Job, Planner
from attnmt.inference.lines import Choice, Line, is_cut, join_line, rank_line
from attnmt.inference.results import Translation
from attnmt.inference.sentences import Piece, split_line, tidy
from attnmt.model.bundle import Bundle
from attnmt.text.slots import mark_pair, mark_source
from attnmt.text.tokenizer import Tokenizer


class Worker:
    def __init__(
        self, bundle: Bundle, device: str, terms: Mapping[str, str], decoding: DecodeConfig
    ) -> None:
        self.tokenizer = Tokenizer.load(bundle.folder)
        self._glossary = Glossary(terms, self.tokenizer.lexicon) if terms else None
        self.engine = choose_engine(bundle, device, decoding.exact)
        self._searcher = Searcher(self.engine, decoding)

    @classmethod
    def again(cls, bundle: Bundle, terms: Mapping[str, str], decoding: DecodeConfig) -> Worker:
        """A later worker for the same model, whose folder may have been trained into meanwhile."""
        worker = cls(bundle, "cpu", terms, decoding)
        if Bundle.open(bundle.folder).id != bundle.id:
            raise UserError(f"{bundle.folder} now holds another model")
        return worker

    def translate(self, texts: list[str], to: str) -> list[tuple[str, bool]]:
        """Each translation, and whether it was cut."""
        lines = self._lines(texts, Planner(self.tokenizer, to, self._glossary), scored=False)
        return [(join_line(line), is_cut(line)) for line in lines]

    def details(
        self, texts: list[str], to: str, nbest: int, attention: bool
    ) -> list[list[Translation]]:
        planner = Planner(self.tokenizer, to, self._glossary)
        lines = self._lines(texts, planner, scored=True)
        choices = [part for line in lines for part in line if isinstance(part, Choice)]
        if nbest > 1:
            self._add_others(choices, planner, nbest)
        if attention:
            self._add_attention([c for one in choices for c in (one, *one.others)], planner)
        return [rank_line(line, nbest, attention) for line in lines]

    def score(self, pairs: list[tuple[str, str]], to: str) -> list[float]:
        lexicon = self.tokenizer.lexicon
        pairs = [mark_pair(mark_source(tidy(x), lexicon), tidy(y)) for x, y in pairs]
        found = self._searcher.score(
            self.tokenizer.encode_sources([source for source, _ in pairs], to),
            self.tokenizer.encode_targets([target for _, target in pairs]),
        )
        return [one.log_prob / len(one.tokens) for one in found]

    def _lines(self, texts: list[str], planner: Planner, scored: bool) -> list[Line]:
        language = next(source for source, to in self.tokenizer.directions if to == planner.to)
        splits = [split_line(text, language, self.tokenizer.lexicon) for text in texts]
        plans = planner.plan([part for line in splits for part in line if isinstance(part, Piece)])
        jobs = [x for plan in plans for x in plan if isinstance(x, Job)]
        choices = iter(self._choose(jobs, planner, scored))
        planned = iter(plans)
        return [
            [
                x if isinstance(x, str) else next(choices)
                for part in line
                for x in ([part] if isinstance(part, str) else next(planned))
            ]
            for line in splits
        ]

    def _choose(
        self, jobs: list[Job], planner: Planner, scored: bool, final: bool = False
    ) -> list[Choice]:
        found = self._searcher.best([job.task for job in jobs], scored=scored)
        choices = list(
            map(
                Choice,
                jobs,
                found,
                planner.texts(jobs, [one.tokens for one in found]),
                strict=True,
            )
        )
        if self._glossary and not final:
            rows = [n for n, one in enumerate(choices) if planner.lacks_terms(one.job, one.text)]
            forced = planner.jobs([jobs[row].piece for row in rows], force_terms=True)
            again = self._choose(forced, planner, scored, final=True)
            for row, choice in zip(rows, again, strict=True):
                choices[row] = choice
        return choices

    def _add_others(self, choices: list[Choice], planner: Planner, count: int) -> None:
        found = self._searcher.others([choice.job.task for choice in choices], count)
        for choice, others in zip(choices, found, strict=True):
            jobs = [choice.job] * len(others)
            texts = planner.texts(jobs, [other.tokens for other in others])
            choice.others = [
                other
                for other in map(Choice, jobs, others, texts, strict=True)
                if not planner.lacks_terms(other.job, other.text)
            ]

    def _add_attention(self, choices: list[Choice], planner: Planner) -> None:
        outputs = [choice.hypothesis.tokens for choice in choices]
        weights = self._searcher.attention([c.job.task.source for c in choices], outputs)
        for choice, output, one in zip(choices, outputs, weights, strict=True):
            choice.attention = planner.word_attention(choice.job, output, one)
