"""Data augmentation: a variant of each training pair, with what a clean corpus lacks.

A variant never drops punctuation that could change the meaning: `No, quiero` is not `No quiero`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from random import Random

import numpy as np
import regex
from scipy import sparse

from attnmt.common.folding import strip_accents
from attnmt.common.pairs import Direction, Pair
from attnmt.text.cooccurrence import count_cooccurrence, incidence
from attnmt.text.lexicon import WORD, Lexicon, case_of
from attnmt.text.placeholders import Term, find_whole, fold_case
from attnmt.text.spans import find_spans, inside

# A changed source and target, and the glossary terms to protect in that source.
type Variant = tuple[str, str, list[Term]]

_LINK = "www.example.org"
# The least Dice coefficients of a word and its translation.
_LIKELY, _SURE = 0.2, 0.45
_NUMBER = re.compile(r"(?<!\S)\d+(?= )")
_STOP = regex.compile(r"\s*(?<!\p{Sentence_Terminal})\p{Sentence_Terminal}$")
# A word or two that open a sentence, and the comma after them.
_LEAD = regex.compile(
    r"([\p{L}\p{M}]++(?: [\p{L}\p{M}]++)?)"
    r"( ?[\p{Terminal_Punctuation}--[\p{Sentence_Terminal}:;：；]] ?)",
    regex.V1,
)


class Augmenter:
    """Makes variants, from what it learns of a `sample` of the corpus."""

    def __init__(self, sample: Sequence[Pair], lexicon: Lexicon) -> None:
        self.sample, self.lexicon = sample, lexicon
        self.dictionary = _word_dictionary(sample)
        self.leads = _leads(sample)
        self.words = sorted(set(lexicon.usual.values()) | lexicon.proper) or [_LINK]
        self.letters = sorted({c for word in self.words for c in word.lower() if c.isalpha()})

    def vary(self, pair: Pair, rng: Random) -> Variant:
        """A random variant. If the kind that is drawn does not suit the pair, it is a noisy one."""
        renamed = self._rename(pair, rng) if rng.random() < 0.5 else None
        pair, draw = renamed or pair, rng.random()
        kinds: list[tuple[float, Callable[[Pair, Random], Variant | None]]] = [
            (0.08, self._with_term),
            (0.05, self._with_second_sentence),
            (0.02, self._with_link),
            (0.08, self._with_lead),
            (0.06, self._repeated),
            (0.04, self._one_word),
            (0.03, self._with_copied_word),
            (0.02, self._with_repeated_word),
        ]
        for share, kind in kinds:
            if 0 <= draw < share and (variant := kind(pair, rng)):
                return variant
            draw -= share
        if renamed and rng.random() < 0.6:
            return pair.source, pair.target, []
        return self._add_noise(pair.source, rng), pair.target, []

    def _add_noise(self, text: str, rng: Random) -> str:
        """Leave out what hurried typists do: the full stop, accents and capitals."""
        if rng.random() < 0.9:
            if (stop := _STOP.search(text)) and stop[0].strip() == self.lexicon.stop:
                text = text[: stop.start()] or text
            # An inverted mark only repeats the one at the end.
            text = text.replace("¿", "") if "?" in text else text
            text = text.replace("¡", "") if "!" in text else text
        if rng.random() < 0.9 and self.lexicon.accents_optional:
            text = strip_accents(text)
        return text.lower() if rng.random() < 0.6 else text

    def _with_term(self, pair: Pair, rng: Random) -> Variant | None:
        terms = self._terms(pair, _LIKELY, phrases=True)
        return (pair.source, pair.target, [rng.choice(terms)]) if terms else None

    def _with_second_sentence(self, pair: Pair, rng: Random) -> Variant | None:
        other = rng.choice(self.sample)
        if other[2:] != pair[2:] or len(pair.source) + len(other.source) >= 200:
            return None
        source, target = (
            one + " " * (" " in one + two) + two for one, two in zip(pair[:2], other, strict=False)
        )
        return source, target, []

    def _with_link(self, pair: Pair, rng: Random) -> Variant | None:
        if not pair.source.endswith(self.lexicon.stop):
            return None
        return f"{_STOP.sub('', pair.source)} {_LINK}", f"{_STOP.sub('', pair.target)} {_LINK}", []

    def _with_lead(self, pair: Pair, rng: Random) -> Variant | None:
        """Put one of the corpus's openings, such as `No,`, in front.

        They are rare beside the same words without the comma, which a model would then overlook.
        """
        if not (leads := self.leads.get(pair[2:])) or not pair.source[0].isalpha():
            return None
        source_lead, source_comma, target_lead, target_comma = rng.choice(leads)
        source, target = self._in_mid_sentence(pair.source, pair.target)
        source = source_lead + source_comma + source
        source = self._add_noise(source, rng) if rng.random() < 0.2 else source
        return source, target_lead + target_comma + target, []

    def _repeated(self, pair: Pair, rng: Random) -> Variant | None:
        """Say a short sentence several times, or a lead once or more as a sentence."""
        stops = [_STOP.search(text) for text in pair[:2]]
        if not (leads := self.leads.get(pair[2:])) or not (stops[0] and stops[1]):
            return None
        source, source_comma, target, target_comma = rng.choice(leads)
        times = rng.choice((0, 0, 1, 2, 3))
        if len(pair.source.encode()) < 25 and pair.source[0].isalpha():
            source, target = pair.source[: stops[0].start()], pair.target[: stops[1].start()]
            times = rng.randint(1, 3)
        elif rng.random() < 0.7:
            return None
        again = self._in_mid_sentence(source, target)
        source += (source_comma + again[0]) * times + stops[0][0]
        return source, target + (target_comma + again[1]) * times + stops[1][0], []

    def _one_word(self, pair: Pair, rng: Random) -> Variant | None:
        if not (terms := self._terms(pair, _SURE)):
            return None
        start, end, translation = rng.choice(terms)
        name = translation.capitalize()
        return pair.source[start:end], name if name in self.lexicon.proper else translation, []

    def _with_copied_word(self, pair: Pair, rng: Random) -> Variant | None:
        """Put a template's field for a number or a word, on both sides."""
        numbers = [Term(*match.span(), match[0]) for match in _NUMBER.finditer(pair.source)]
        terms = numbers or self._terms(pair, _SURE)
        return _rewritten(pair, rng.choice(terms), lambda _: "{x}") if terms else None

    def _with_repeated_word(self, pair: Pair, rng: Random) -> Variant | None:
        """Say one word two or three times, on both sides."""
        terms, times = self._terms(pair, _SURE), rng.randint(1, 2)
        if not terms or " " not in pair.source or " " not in pair.target:
            return None
        return _rewritten(pair, rng.choice(terms), lambda word: word + f" {word.lower()}" * times)

    def _in_mid_sentence(self, source: str, target: str) -> tuple[str, str]:
        """Both sentences without the capital that they owe to coming first."""
        if first := WORD.match(source):
            source = self.lexicon.usual.get(first[0].lower(), first[0]) + source[first.end() :]
        return source, self.lexicon.in_mid_sentence(target)

    def _rename(self, pair: Pair, rng: Random) -> Pair | None:
        """Swap the names that both sides share for ones that nobody has, or for a link."""
        source, target = pair[:2]
        for name in filter(str.istitle, WORD.findall(pair.source)):
            shared = name in pair.target and name.lower() not in pair.target
            once = len(name) > 2 and pair.source.count(name) == 1
            if shared and once and find_whole(name, pair.target):
                parts = [self._new_name(rng) for _ in range(rng.choice((1, 1, 1, 2)))]
                new = _LINK if rng.random() < 0.15 else " ".join(parts)
                source, target = source.replace(name, new), target.replace(name, new)
        return None if source == pair.source else pair._replace(source=source, target=target)

    def _new_name(self, rng: Random) -> str:
        """Scraps of real words, at times with a stray letter, as foreign names have."""
        scraps = []
        for _ in range(rng.choice((2, 2, 3))):
            word = rng.choice(self.words)
            start = rng.randrange(max(1, len(word) - 2))
            scraps.append(word[start : start + rng.randint(2, 4)])
            if rng.random() < 0.3:
                scraps.append(rng.choice(self.letters))
        return strip_accents("".join(scraps)).capitalize()

    def _terms(self, pair: Pair, least: float, phrases: bool = False) -> list[Term]:
        """The words, and with `phrases` the pairs of them, whose usual translation is there."""
        terms, within = [], inside(find_spans(pair.source))
        target = fold_case(pair.target)
        for word in WORD.finditer(pair.source):
            if not within.isdisjoint(word.span()):
                continue
            for translation, dice in self.dictionary.get(word[0].lower(), ()):
                if dice > least and find_whole(fold_case(translation), target, any_case=False):
                    terms.append(Term(word.start(), word.end(), translation))
                    break
        for one, two in zip(terms.copy(), terms[1:] if phrases else (), strict=False):
            for phrase in (f"{one.target} {two.target}", f"{two.target} {one.target}"):
                if one.end + 1 == two.start and find_whole(phrase, pair.target):
                    terms.append(Term(one.start, two.end, phrase))
        return terms


def _rewritten(pair: Pair, term: Term, rewrite: Callable[[str], str]) -> Variant | None:
    """The pair with a source word and its translation both rewritten."""
    found = find_whole(term.target, pair.target)
    if not found or pair.target[: found[0]][-1:] not in ("", " "):  # As the t of "don't".
        return None
    source, target = (
        text[:start] + rewrite(text[start:end]) + text[end:]
        for text, (start, end) in ((pair.source, term[:2]), (pair.target, found))
    )
    return source, target, []


def _leads(pairs: Sequence[Pair]) -> dict[Direction, list[tuple[str, ...]]]:
    """By direction, the recurring leads of both sides: their words and commas.

    Each is listed more often the more sentences open with its first word.
    """
    counts: Counter[tuple[Direction, tuple[str, ...]]] = Counter()
    has_capitals = case_of([pair.target for pair in pairs]) == "mixed"
    for pair in pairs:
        source, target = _LEAD.match(pair.source), _LEAD.match(pair.target)
        if source and target and not (has_capitals and target[0].islower()):
            counts[pair[2:], (*source.groups(), *target.groups())] += 1
    openings = Counter(pair.source.partition(" ")[0] for pair in pairs)
    leads: dict[Direction, list[tuple[str, ...]]] = defaultdict(list)
    for (direction, lead), times in counts.items():
        if times >= 3:
            leads[direction] += [lead] * round(times + openings[lead[0]] ** 0.5)
    return dict(leads)


def _word_dictionary(pairs: Sequence[Pair]) -> dict[str, list[tuple[str, float]]]:
    """Each source word's likely translations, best first, by how often they share a pair (Dice)."""
    sources, source_words = _incidence([pair.source for pair in pairs])
    targets, target_words = _incidence([pair.target for pair in pairs])
    counts = count_cooccurrence(sources, targets)
    dice = 2 * counts.both / (counts.with_source + counts.with_target)
    # Glossaries hold content words, and those are not in every fiftieth sentence.
    likely = (dice > _LIKELY) & (counts.both > 1) & (counts.with_source < max(len(pairs) / 50, 500))
    dictionary: dict[str, list[tuple[str, float]]] = {}
    for entry in np.flatnonzero(likely)[np.argsort(-dice[likely], kind="stable")]:
        word = source_words[counts.source[entry]]
        dictionary.setdefault(word, []).append(
            (target_words[counts.target[entry]], float(dice[entry]))
        )
    return dictionary


def _incidence(sentences: Sequence[str]) -> tuple[sparse.csr_array, list[str]]:
    """Number the sentences' words: their incidence matrix, and the words in that order."""
    numbers: dict[str, int] = {}
    columns, lengths = [], []
    for sentence in sentences:
        words = WORD.findall(sentence.lower())
        columns += [numbers.setdefault(word, len(numbers)) for word in words]
        lengths.append(len(words))
    return incidence(np.array(columns, np.int64), np.array(lengths), len(numbers)), list(numbers)
