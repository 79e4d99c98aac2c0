"""Data augmentation: a variant of each training pair, with what a clean corpus lacks."""

from collections.abc import Sequence
from random import Random

import numpy as np
from scipy import sparse

from attnmt.common.folding import strip_accents, strip_stops
from attnmt.common.pairs import Pair
from attnmt.text.cooccurrence import count_cooccurrence, incidence
from attnmt.text.lexicon import WORD, Lexicon
from attnmt.text.placeholders import Term, find_whole

_LINK = "www.example.org"


class Augmenter:
    """Noisy typing, unseen names, links, glossary terms and two sentences in a row."""

    def __init__(self, sample: Sequence[Pair], lexicon: Lexicon) -> None:
        self.sample, self.lexicon = sample, lexicon
        self.dictionary = _word_dictionary(sample)
        self.words = sorted(set(lexicon.usual.values()) | lexicon.proper) or [_LINK]
        self.letters = sorted({c for word in self.words for c in word.lower() if c.isalpha()})

    def vary(self, pair: Pair, rng: Random) -> tuple[str, str, list[Term]]:
        """A changed source and target, and the glossary terms to mark in that source."""
        source, target = pair.source, pair.target
        renamed = self._rename(source, target, rng) if rng.random() < 0.5 else None
        if renamed:
            source, target = renamed
        draw = rng.random()
        if draw < 0.1:
            return source, target, self._term(source, target, rng)
        if draw < 0.17:
            other = rng.choice(self.sample)
            if other[2:] == pair[2:] and len(source) + len(other.source) < 200:
                return f"{source} {other.source}", f"{target} {other.target}", []
        if draw < 0.19:
            return f"{strip_stops(source)} {_LINK}", f"{strip_stops(target)} {_LINK}", []
        if renamed and draw < 0.7:
            return source, target, []
        return self._add_noise(source, rng), target, []

    def _add_noise(self, text: str, rng: Random) -> str:
        if rng.random() < 0.9:
            text = strip_stops(text)
        if rng.random() < 0.9:
            text = strip_accents(text)
        if rng.random() < 0.6:
            text = text.lower()
        if rng.random() < 0.2:
            text = text.replace(", ", " ")
        return text

    def _rename(self, source: str, target: str, rng: Random) -> tuple[str, str] | None:
        """Swap the names that both sides share for ones that nobody has, or for a code."""
        renamed = source, target
        for name in WORD.findall(source):
            shared = name.istitle() and name in target and name.lower() not in target
            if shared and len(name) > 2 and source.count(name) == 1 and find_whole(name, target):
                parts = [self._new_name(rng) for _ in range(rng.choice((1, 1, 1, 2)))]
                new = _LINK if rng.random() < 0.15 else " ".join(parts)
                renamed = renamed[0].replace(name, new), renamed[1].replace(name, new)
        return None if renamed == (source, target) else renamed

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

    def _term(self, source: str, target: str, rng: Random) -> list[Term]:
        """One or two neighbouring words whose usual translation this target holds."""
        terms = []
        for word in WORD.finditer(source):
            for translation in self.dictionary.get(word[0].lower(), ()):
                if find_whole(translation, target):
                    terms.append(Term(word.start(), word.end(), translation))
                    break
        for one, two in zip(terms.copy(), terms[1:], strict=False):
            for phrase in (f"{one.target} {two.target}", f"{two.target} {one.target}"):
                if one.end + 1 == two.start and find_whole(phrase, target):
                    terms.append(Term(one.start, two.end, phrase))
        return [rng.choice(terms)] if terms else []


def _word_dictionary(pairs: Sequence[Pair]) -> dict[str, list[str]]:
    """Each source word's likely translations, best first, by how often they share a pair (Dice)."""
    sources, source_words = _incidence([pair.source for pair in pairs])
    targets, target_words = _incidence([pair.target for pair in pairs])
    counts = count_cooccurrence(sources, targets)
    dice = 2 * counts.both / (counts.with_source + counts.with_target)
    # Glossaries hold content words, and those are not in every fiftieth sentence.
    likely = (dice > 0.2) & (counts.both > 1) & (counts.with_source < max(len(pairs) / 50, 500))
    dictionary: dict[str, list[str]] = {}
    for entry in np.flatnonzero(likely)[np.argsort(-dice[likely], kind="stable")]:
        word = source_words[counts.source[entry]]
        dictionary.setdefault(word, []).append(target_words[counts.target[entry]])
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
