"""The corpus's profile: how its sources and targets are written, so that no rule need assume it."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from attnmt.common.pairs import Direction, Pair
from attnmt.model.bundle import Bundle
from attnmt.text.lexicon import WORD, Case, case_of
from attnmt.text.patterns import Pattern

FILE = "profile.json"
ELLIPSIS = "…"
LONGEST_ABBREVIATION = 6

_SIGN = Pattern(r"[\p{P}\p{S}]")
_COMMA = Pattern(r" ?[,،、，፣՝] ?")
_STOP_IN_MID_SENTENCE = re.compile(rf"\b([^\W\d_]{{1,{LONGEST_ABBREVIATION}}})\. ")
# A model has learnt a sign if it is in one sentence of this many, and at least twice.
_RARITY = 1500
_MOST_WORDS = 5000


class Style(NamedTuple):
    """How a target language is written. `comma` has the spaces around it."""

    case: Case
    opens_with_a_capital: bool
    comma: str


@dataclass(frozen=True)
class Profile:
    """Everything here is counted from the training pairs.

    directions: the pairs of languages.
    signs: the punctuation and symbols that the sources often have, commonest first.
    spaced: those of them that stand between spaces, as in a tokenised corpus.
    abbreviations: source words that mostly have a dot after them, and seldom end a source.
    seldom_last: the commonest source words of those that hardly ever end a source.
    source_case: whether the sources have both cases.
    styles: by target language.
    words: by language, its commonest words in lower case, and their counts.
    verbatim_numbers: where the targets keep a number's separators; see numbers.py.
    translations: for each source token, its likely target tokens and their Dice coefficients.
    reliable: the source tokens for which one of those is nearly always in the target.
    """

    directions: list[Direction]
    signs: str
    spaced: str
    abbreviations: list[str]
    seldom_last: list[str]
    source_case: Case
    styles: dict[str, Style]
    words: dict[str, dict[str, int]]
    verbatim_numbers: list[str] = field(default_factory=list)
    translations: list[tuple[list[int], list[float]]] = field(default_factory=list)
    reliable: list[int] = field(default_factory=list)

    @classmethod
    def learn(cls, pairs: Sequence[Pair], directions: Sequence[Direction]) -> Self:
        texts: dict[str, list[str]] = defaultdict(list)
        for source, target, source_lang, target_lang in pairs:
            texts[source_lang].append(source)
            texts[target_lang].append(target)
        sources = [pair.source for pair in pairs]
        text = " " + " \n ".join(sources) + " "
        counts = Counter(_SIGN.findall(text.replace("...", ELLIPSIS)))
        least = max(2, len(pairs) / _RARITY)
        signs = "".join(sign for sign, times in counts.most_common() if times >= least)
        if ELLIPSIS in signs and text.count(ELLIPSIS) < least:
            signs = signs.replace(ELLIPSIS, "") + "..."
        languages = sorted({language for direction in directions for language in direction})
        words = {each: Counter(WORD.findall(" ".join(texts[each]).lower())) for each in languages}
        last = Counter(source[:-1].rpartition(" ")[2] for source in sources)
        dotted = Counter(_STOP_IN_MID_SENTENCE.findall("\n".join(sources)))
        totals = sum(
            (words[language] for language in {source for source, _ in directions}), Counter()
        )
        return cls(
            list(directions),
            signs,
            "".join(x for x in dict.fromkeys(signs) if text.count(f" {x} ") > 0.9 * text.count(x)),
            sorted(
                x
                for x, times in dotted.items()
                if times > max(1, totals[x.lower()] / 2, 5 * last[x])
            ),
            [x for x, times in totals.most_common(60) if 100 * last[x] < times],
            case_of(sources),
            {to: _style(texts[to]) for _, to in directions},
            {language: dict(found.most_common(_MOST_WORDS)) for language, found in words.items()},
        )

    def save(self, folder: Path) -> None:
        text = json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))
        (folder / FILE).write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The stored profile. Format 1 has none, so it is counted from the dev set there."""
        if not (path := bundle.folder / FILE).is_file():
            return cls.learn(bundle.dev(), bundle.directions)
        values = json.loads(path.read_bytes())
        styles = {to: Style(*style) for to, style in values["styles"].items()}
        return cls(**values | {"directions": bundle.directions, "styles": styles})

    def reads(self, sign: str) -> bool:
        """Whether the model has learnt a sign. With nothing counted, it is given them all."""
        return sign in self.signs or not self.signs or (sign == ELLIPSIS and "..." in self.signs)

    def identifier(self, to: str) -> LanguageIdentifier:
        return LanguageIdentifier(self.words, [x for x, y in self.directions if y == to], to)


def _style(targets: Sequence[str]) -> Style:
    text = "\n".join(targets)
    commas = Counter(_COMMA.findall(text))
    capitals = sum(target[:1].isupper() for target in targets)
    usual = ", " if text.count(" ") >= len(targets) / 2 else ","
    return Style(
        case_of(targets),
        2 * capitals > len(targets),
        max(commas, key=commas.__getitem__, default=usual),
    )


class LanguageIdentifier:
    """Tells a model's languages apart, by naive Bayes over the words of its own corpus."""

    # In nats: the most that one word counts for, and the lead that makes a language clear.
    _MOST, _CLEAR = 5.0, 7.0

    def __init__(self, words: Mapping[str, Mapping[str, int]], sources: list[str], to: str) -> None:
        self._words, self._sources, self._to = words, sources, to
        self._totals = {language: sum(counts.values()) + 1 for language, counts in words.items()}
        in_sources = {word for source in sources for word in words[source]}
        self._telling = {
            word
            for word in words[to]
            if word not in in_sources or self.odds([word], sources[0]) > self._MOST / 2
        }

    def odds(self, words: Sequence[str], language: str) -> float:
        """The log-odds that words are in the target language, and not in `language`."""
        floor = 0.5 / min(self._totals[self._to], self._totals[language])
        total = 0.0
        for word in words:
            target, other = (
                self._words[each].get(word, 0) / self._totals[each] + floor
                for each in (self._to, language)
            )
            total += max(-self._MOST, min(math.log(target / other), self._MOST))
        return total

    def leaning(self, text: str) -> float:
        """The log-odds that a text is in the target language, and not in a source's."""
        return self.odds(WORD.findall(text.lower()), self.source_language(text))

    def source_language(self, text: str) -> str:
        if len(self._sources) == 1:
            return self._sources[0]
        words = WORD.findall(text.lower())
        return min(self._sources, key=lambda language: self.odds(words, language))

    def language(self, text: str) -> str:
        """The target language if a sentence is clearly in it, or else the likeliest source."""
        source = self.source_language(text)
        if self._telling.isdisjoint(text.lower().split()):
            return source
        odds = [self.odds([word], source) for word in WORD.findall(text.lower())]
        against, towards = (sum(sign * each > 1 for each in odds) for sign in (-1, 1))
        clear = sum(odds) >= self._CLEAR and 2 * towards >= len(odds) and against <= len(odds) / 12
        return self._to if clear else source
