"""Step 2: give each segment its placeholders, its token ids and the constraints on its output."""

from collections.abc import Sequence

from attnmt.decoding.constraints import Task
from attnmt.inference.loaded import LoadedModel
from attnmt.inference.parts import Line, Segment, segments_of
from attnmt.inference.segment import halve
from attnmt.text.placeholders import Protected, Term, find_whole, protect_source
from attnmt.text.spans import find_spans
from attnmt.text.symbols import FIRST_PLACEHOLDER, PLACEHOLDERS

# However short its training sentences, a model is given at least this many tokens at once.
_ALWAYS_WHOLE = 24


class Protector:
    """Prepares segments for translation into the language `to`."""

    def __init__(self, model: LoadedModel, to: str) -> None:
        self.model, self.to, tokenizer = model, to, model.tokenizer
        self._longest = max(tokenizer.longest, _ALWAYS_WHOLE)
        self._ratio = tokenizer.length_ratio[to]
        self._ngram_size = 16 if tokenizer.units == "characters" else 3

    def protect_lines(self, lines: list[Line]) -> list[Line]:
        """Protect every segment, halving those that are too much for the model at once."""
        segments = segments_of(lines)
        for segment in segments:
            self.model.punctuation.take_off_unknown(segment)
        self.protect(segments)
        if all(map(self._fits, segments)):
            return lines
        return [[piece for part in line for piece in self._fitted(part)] for line in lines]

    def protect(self, segments: Sequence[Segment], force_terms: bool = False) -> None:
        """Fill in each segment's `terms`, `protected` and `task`.

        Glossary terms get placeholders only with `force_terms`, as most come out right without.
        """
        tokenizer, glossary, punctuation = (
            self.model.tokenizer,
            self.model.glossary,
            self.model.punctuation,
        )
        for segment in segments:
            segment.terms = glossary.find(segment.text) if glossary else ()
            terms = [*segment.terms, *_name_terms(segment)] if force_terms else ()
            segment.protected = protect_source(segment.text, tokenizer.lexicon, terms)
            if punctuation.needs_respelling(segment.text):
                punctuation.respell(segment.protected)
        sources = tokenizer.encode_protected([each.protected for each in segments], self.to)
        for segment, source in zip(segments, sources, strict=True):
            segment.task = self.task(source, segment.protected)

    def _fits(self, segment: Segment) -> bool:
        placeholders = len(segment.protected.placeholders) + len(segment.terms)
        return len(segment.task.source) <= self._longest and placeholders <= len(PLACEHOLDERS)

    def _fitted(self, part: str | Segment) -> Line:
        if isinstance(part, str) or self._fits(part):
            return [part]
        whole = find_spans(part.text) + [term[:2] for term in part.terms]
        halves = halve(part, whole, self.model.profile.styles[self.to].comma)
        return [part] if halves[0] is part else self.protect_lines([halves])[0]

    def task(self, source: list[int], protected: Protected) -> Task:
        """Bound the output's length by the corpus's ratio, and require what must be copied."""
        expected = self._ratio * len(source)
        shortest, longest = (
            max(2, int(0.5 * expected) - 1),
            int(2 * expected) + 2 * self._ngram_size + 2,
        )
        if not protected.placeholders:
            return Task(source, shortest, longest, self._ngram_size)
        placeholders = list(protected.placeholders.values())
        numbered = enumerate(placeholders[: len(PLACEHOLDERS)], FIRST_PLACEHOLDER)
        required = frozenset(token for token, each in numbered if each.kind != "word")
        # A copied word takes two tokens, however many it was in the source.
        shortest = max(2, shortest - 3 * len(placeholders))
        return Task(source, shortest, longest, self._ngram_size, required)


def _name_terms(segment: Segment) -> list[Term]:
    """A term for each of the segment's dropped names, unless something else covers it."""
    taken = [*find_spans(segment.text), *(term[:2] for term in segment.terms)]
    places = {find_whole(typed, segment.text): name for typed, name in segment.names}
    return [
        Term(*place, name)
        for place, name in places.items()
        if place and not any(start < place[1] and place[0] < end for start, end in taken)
    ]
