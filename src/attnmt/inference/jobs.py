"""One piece of text on its way through the model: what the search is asked, and what comes back."""

from dataclasses import dataclass

import numpy as np
import regex

from attnmt.decoding.constraints import Task
from attnmt.inference.glossary import Glossary
from attnmt.inference.sentences import Piece, halve
from attnmt.inference.words import token_shares
from attnmt.text.lexicon import WORD
from attnmt.text.slots import Marked, Term, fill_slots, find_whole, mark_source
from attnmt.text.spans import find_spans
from attnmt.text.symbols import FIRST_SLOT, SLOTS
from attnmt.text.tokenizer import Tokenizer

# However short its training sentences, a model is given at least this many tokens at once.
_ALWAYS_WHOLE = 24
_CLOSING = regex.compile(r"[\p{Sentence_Terminal},;:\s]*$")
_SLOT_AND_STOP = tuple(f"{symbol}." for symbol in SLOTS)
_CAPITALS_ONLY = regex.compile(r"(?:\P{L}*+\p{Lu}){3,}+\P{L}*")
_UNPRINTABLE = regex.compile(r"[\p{Cc}\u2028\u2029\ufffd]")


@dataclass(slots=True)
class Job:
    piece: Piece
    marked: Marked
    task: Task
    terms: list[Term]


class Planner:
    """Makes jobs for one target language, and text from their results."""

    def __init__(self, tokenizer: Tokenizer, to: str, glossary: Glossary | None = None) -> None:
        self.tokenizer, self.to, self.glossary = tokenizer, to, glossary
        self._longest = max(tokenizer.longest, _ALWAYS_WHOLE)
        self._ratio = tokenizer.length_ratio[to]
        self._phrase = 16 if tokenizer.units == "characters" else 4

    def plan(self, pieces: list[Piece]) -> list[list[str | Job]]:
        """Each piece's job or, if it is too long or has too many slots, its parts' jobs."""
        plans: list[list[str | Job]] = []
        for job in self.jobs(pieces):
            slots = len(job.marked.slots) + len(job.terms)
            if len(job.task.source) <= self._longest and slots <= len(SLOTS):
                plans.append([job])
                continue
            whole = find_spans(job.piece.text) + [term[:2] for term in job.terms]
            parts = halve(job.piece, whole)
            inner = iter(self.plan([part for part in parts if isinstance(part, Piece)]))
            plans.append([x for p in parts for x in ([p] if isinstance(p, str) else next(inner))])
            if len(parts) == 1:
                plans[-1] = [job]
        return plans

    def jobs(self, pieces: list[Piece], force_terms: bool = False) -> list[Job]:
        """Glossary terms get slots only with `force_terms`: most come out right by themselves."""
        lexicon, glossary = self.tokenizer.lexicon, self.glossary
        terms = [glossary.find(piece.text) if glossary else [] for piece in pieces]
        marks = [
            mark_source(piece.text, lexicon, own if force_terms else ())
            for piece, own in zip(pieces, terms, strict=True)
        ]
        sources = self.tokenizer.encode_sources(["".join(m.parts()) for m in marks], self.to)
        return list(
            map(
                Job,
                pieces,
                marks,
                map(self._task, sources, marks, strict=True),
                terms,
                strict=True,
            )
        )

    def _task(self, source: list[int], marked: Marked) -> Task:
        expected = self._ratio * len(source)
        shortest, longest = max(2, int(0.5 * expected) - 1), int(2 * expected) + 2 * self._phrase
        if not marked.slots:
            return Task(source, shortest, longest, self._phrase)
        slots = enumerate(list(marked.slots.values())[: len(SLOTS)], FIRST_SLOT)
        required = frozenset(token for token, slot in slots if slot.kind != "word")
        # A copied word takes two tokens, however many it was in the source.
        return Task(
            source, max(2, shortest - 3 * len(marked.slots)), longest, self._phrase, required
        )

    def texts(self, jobs: list[Job], outputs: list[list[int]]) -> list[str]:
        written = self.tokenizer.target.decode(outputs)
        return ["".join(self._finish(job, x)[1]) for job, x in zip(jobs, written, strict=True)]

    def lacks_terms(self, job: Job, text: str) -> bool:
        return not all(find_whole(term.target, text) for term in job.terms)

    def word_attention(self, job: Job, output: list[int], weights: np.ndarray) -> np.ndarray:
        """Weights [target tokens, source tokens] to weights [target words, source words]."""
        source, target = self.tokenizer.source, self.tokenizer.target
        read, tagged = job.marked.parts(), len(self.tokenizer.targets) > 1
        ends = source.token_ends(job.task.source[tagged:-1], "".join(read))
        columns = token_shares(ends, read, job.marked.typed)
        rows = token_shares(target.token_ends(output), *self._finish(job, *target.decode([output])))
        rows[-1] = 0  # END belongs to no word.
        words = rows.T @ weights[:, tagged:-1] @ columns + 1e-9
        return words / words.sum(1, keepdims=True)

    def _finish(self, job: Job, written: str) -> tuple[list[str], list[str]]:
        """The output in corresponding parts, as the model wrote it and as the reader gets it."""
        piece, slots = job.piece, list(job.marked.slots.values())
        if not written.isprintable():
            written = _UNPRINTABLE.sub(" ", written)
        # The model writes whole sentences, so a part of one loses its full stop or its capital.
        if not piece.closes:
            written = _CLOSING.sub("", written)
        if not piece.opens and (first := WORD.match(written)):
            word = first[0] if first[0] in self.tokenizer.lexicon.proper else first[0].lower()
            written = word + written[first.end() :]
        # A full stop that nobody typed would read as part of a link or a code.
        if slots and piece.text.endswith(slots[-1].value) and written.endswith(_SLOT_AND_STOP):
            written = written[:-1]
        shout = piece.text.isupper() and bool(_CAPITALS_ONLY.fullmatch(piece.text))
        parts, final = fill_slots(written, slots, shout)
        # Should even the steered search leave a slot out, its text still must not be lost.
        for number, slot in enumerate(slots):
            if slot.kind != "word" and not (number < len(SLOTS) and SLOTS[number] in written):
                parts.append("")
                final.append(f" {slot.value}")
        return parts, final if any(map(str.strip, final)) else [*[""] * len(final[1:]), piece.text]
