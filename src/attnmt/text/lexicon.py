"""How the training corpus spells its words, so that input can be spelt that way too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from attnmt.common.folding import strip_accents
from attnmt.common.pairs import Pair
from attnmt.text.patterns import Pattern
from attnmt.text.spans import NUMBER_WITH_ENDING, find_spans

# O'Brien and Jean-Luc are one word each. `WORD.split` gives the words at the odd positions.
# A word ends where a script with case meets one without, so a name in Chinese text stands alone.
WORD = Pattern(
    r"(\p{Lu}\p{Ll}*+(?:['’-]\p{Lu}\p{Ll}++)++"
    r"|[\p{Lu}\p{Ll}\p{Lt}][\p{Cased}\p{Lm}\p{M}]*+|[\p{Lo}\p{Lm}][\p{Lo}\p{Lm}\p{M}]*+)"
)
OPENS_A_SENTENCE = Pattern(r"[\p{Sentence_Terminal}\p{Pi}¿¡:\"„—…]")

type Case = Literal["mixed", "lower", "upper"]

_STOP = Pattern(r"\p{Sentence_Terminal}")
_TOLERABLE_CONFUSION = 0.08
_TIMES_TO_KNOW = 2
# A name that is met less often than this is copied more surely than it is remembered.
_TIMES_TO_LEARN_A_NAME = 30


@dataclass(frozen=True)
class Lexicon:
    """Everything here is counted from the training pairs.

    usual: a source word as it may be typed -> as the corpus spells it in mid-sentence.
    alphabet: the letters of the source side.
    endings: what follows a number without being part of it, as in "20th".
    proper: target words that keep their capital in mid-sentence.
    copies_names: whether a rare word with a capital in mid-sentence is mostly copied. It is from
        Spanish into English, but not from German, where nouns have capitals, nor into Chinese.
    case: whether the sources have both cases. Unicode counts the Cherokee syllabary as upper case.
    stop: the mark that most sources end with, which typists may leave out.
    accents_optional: whether a source without its accents is mostly still unambiguous, as in
        Spanish and not in Vietnamese.
    """

    usual: dict[str, str]
    alphabet: frozenset[str]
    endings: frozenset[str]
    proper: frozenset[str]
    copies_names: bool
    case: Case
    stop: str
    accents_optional: bool

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> Lexicon:
        source, target = _Spellings(), _Spellings()
        copied: Counter[str] = Counter()
        endings: Counter[str] = Counter()
        for pair in pairs:
            words = source.count(pair.source)
            written = set(target.count(pair.target))
            # A name may lose its accents on the way.
            copied.update(
                word
                for word in set(words)
                if word in written or (word.istitle() and strip_accents(word) in written)
            )
            endings.update(_dropped_endings(pair))

        spellings, proper = source.totals(copied), target.totals(copied)
        usual: dict[str, str] = {}
        known = [
            word
            for word, times in spellings.most_common()
            if word.lower() != word.upper()
            and times >= _TIMES_TO_KNOW
            and (word.islower() or times >= _TIMES_TO_LEARN_A_NAME or copied[word] < times / 2)
        ]
        for as_typed in (str, str.lower, lambda word: strip_accents(word.lower())):
            for word in known:
                usual.setdefault(as_typed(word), word)
        rare = [w for w in source.inner if w.istitle() and w.lower() not in usual]
        letters = "".join(spellings)
        stops = Counter(pair.source[-1] for pair in pairs if _STOP.match(pair.source[-1]))
        return cls(
            usual,
            frozenset(letters.lower() + letters.upper()),
            frozenset(ending for ending, times in endings.items() if times >= _TIMES_TO_KNOW),
            frozenset(word for word in proper if proper[word] > proper[word.lower()]),
            sum(copied[word] > 0 for word in rare) > len(rare) / 2,
            case_of([pair.source for pair in pairs]),
            max(stops, key=stops.__getitem__, default="."),
            _share_confused_without_accents(spellings) < _TOLERABLE_CONFUSION,
        )

    def in_mid_sentence(self, target: str) -> str:
        """A target sentence without the capital that it owes to coming first."""
        if (first := WORD.match(target)) and first[0] not in self.proper and first[0].istitle():
            return first[0].lower() + target[first.end() :]
        return target


def case_of(sentences: Sequence[str]) -> Case:
    """Whether nearly all of the sentences with cased letters are in one case."""
    lower, upper = sum(map(str.islower, sentences)), sum(map(str.isupper, sentences))
    cased = sum(text.lower() != text.upper() for text in sentences)
    if 2 * cased < len(sentences):  # The script has no case, and these are foreign words.
        return "mixed"
    return "lower" if lower > 0.9 * cased else "upper" if upper > 0.7 * cased else "mixed"


def _share_confused_without_accents(words: Counter[str]) -> float:
    """The share of the text's words that would be taken for a commoner one."""
    commonest: Counter[str] = Counter()
    lower: Counter[str] = Counter()
    for word, times in words.items():
        lower[word.lower()] += times
    for word, times in lower.items():
        bare = strip_accents(word)
        commonest[bare] = max(commonest[bare], times)
    return 1 - commonest.total() / max(words.total(), 1)


class _Spellings:
    """Counts words. A capital that only opens a sentence says nothing about the word."""

    def __init__(self) -> None:
        self.opening: Counter[str] = Counter()
        self.inner: Counter[str] = Counter()

    def count(self, sentence: str) -> list[str]:
        parts = WORD.split(sentence)
        for place in range(1, len(parts), 2):
            before = parts[place - 1]
            opens = place == 1 or (before != " " and OPENS_A_SENTENCE.search(before))
            (self.opening if opens else self.inner)[parts[place]] += 1
        return parts[1::2]

    def totals(self, copied: Counter[str]) -> Counter[str]:
        """An opening word is a name if it has its capital in mid-sentence or in translations."""
        totals = self.inner.copy()
        for word, times in self.opening.items():
            lower = word.lower()
            kept = self.inner[word] * 20 >= times or copied[word] * 2 >= times
            is_a_name = kept and self.inner[word] >= self.inner[lower]
            totals[word if is_a_name else lower] += times
        return totals


def _dropped_endings(pair: Pair) -> Iterator[str]:
    for start, end in find_spans(pair.source):
        match = NUMBER_WITH_ENDING.fullmatch(pair.source, start, end)
        if match and match[2].islower() and match[2] not in pair.target.partition(match[1])[2][:9]:
            yield match[2]
