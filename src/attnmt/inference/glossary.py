"""Terms that must be translated one way."""

from collections.abc import Mapping, Sequence

import regex

from attnmt.common.folding import strip_accents
from attnmt.errors import UserError
from attnmt.inference.alignment import UNSPACED
from attnmt.inference.profile import LanguageIdentifier
from attnmt.inference.segment import tidy
from attnmt.text.lexicon import Lexicon
from attnmt.text.patterns import Pattern
from attnmt.text.placeholders import Term
from attnmt.text.spans import find_spans, inside

# A word, or one character where no space ends a term: Korean joins its particles to the noun.
_IN_A_WORD = rf"[[\p{{L}}\p{{M}}\d]--[{UNSPACED}\p{{Hangul}}]]"
_UNIT = Pattern(rf"{_IN_A_WORD}+|\S", regex.V1)


class Glossary:
    """Finds terms as whole words, longest first, in any case, and with accents left out.

    An acronym matches only in capitals.
    """

    def __init__(self, terms: Mapping[str, str], lexicon: Lexicon) -> None:
        self._usual = lexicon.usual
        self._terms, self._has_case = terms, lexicon.case == "mixed"
        self._targets: dict[tuple[str, ...], str] = {}
        self._acronyms: set[tuple[str, ...]] = set()
        for source, target in terms.items():
            source, target = tidy(source), tidy(target)
            if not source or not target:
                raise UserError(f"glossary: {source!r} -> {target!r} has an empty side")
            key = tuple(map(self._key, _UNIT.findall(source)))
            if self._has_case and source.isupper() and source.isalnum() and len(source) <= 6:
                key = (source,)
                self._acronyms.add(key)
            if self._targets.setdefault(key, target).lower() != target.lower():
                raise UserError(f"glossary: {source!r} is {self._targets[key]!r} and {target!r}")
        for key, target in list(self._targets.items()):
            self._targets.setdefault(tuple(map(self._bare, key)), target)
        self._sizes = sorted({len(key) for key in self._targets}, reverse=True)
        self._firsts = {key[0] for key in self._targets}

    def refuse_if_reversed(self, identifiers: Sequence[LanguageIdentifier]) -> None:
        """Refuse terms of which most lead from the target language to the source's."""
        for identifier in identifiers:
            leanings = [[identifier.leaning(side) for side in pair] for pair in self._terms.items()]
            backwards = sum(source > 2 and target < -2 for source, target in leanings)
            if backwards <= sum(source < 0 or target > 0 for source, target in leanings):
                return
        raise UserError(
            "the glossary's columns seem to be reversed: the source's terms come first, "
            "unless a header names the languages"
        )

    def _key(self, unit: str) -> str:
        return self._usual.get(unit.lower(), unit).lower()

    def _bare(self, unit: str) -> str:
        """Without its accents, unless the corpus knows that spelling, and so `_key` settles it."""
        return unit if strip_accents(unit) in self._usual else strip_accents(unit)

    def find(self, text: str) -> list[Term]:
        units = list(_UNIT.finditer(text))
        keys = tuple(x[0] if (x[0],) in self._acronyms else self._key(x[0]) for x in units)
        terms: list[Term] = []
        for at, key in enumerate(keys):
            if key not in self._firsts or (terms and units[at].start() < terms[-1].end):
                continue
            for size in self._sizes:
                if at + size <= len(keys) and (target := self._targets.get(keys[at : at + size])):
                    terms.append(Term(units[at].start(), units[at + size - 1].end(), target))
                    break
        # A word inside a link or a code is not that word.
        within = inside(find_spans(text, joined=False) if terms else [])
        return [term for term in terms if within.isdisjoint((term.start, term.end))]
