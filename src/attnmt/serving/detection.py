"""Says which language a text is in, from the evidence of two identifiers.

The word counts in the models' profiles know the served languages, however rare, and no others.
fastText knows 176 languages, and so can also tell that a text is in none of those served.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import batched

from attnmt.corpus import identify
from attnmt.corpus.identify import Shares
from attnmt.inference.markup import take_off_markup
from attnmt.inference.parts import Format, segments_of
from attnmt.inference.profile import LanguageIdentifier
from attnmt.serving.schema import Detected
from attnmt.text.lexicon import WORD
from attnmt.text.spans import find_spans

# A long text is judged by this many passages, evenly spread. They end with a word if they can.
_PASSAGES = 12
_PASSAGE = re.compile(r"(?s)\S.{0,99}(?!\S)|\S{100}")
# The least probability that fastText, or the rest of a list, leaves to a language.
_FLOOR = 0.01
# In nats: the prior lead of a language that the client can be expected to send.
_EXPECTED = 2.0
# A text may be in a language that fastText lacks, if this share of its words are known in it.
_FAMILIAR = 0.35


class Detector:
    """`words` has each served language's word counts. The first one wins a tie."""

    def __init__(self, words: Mapping[str, Mapping[str, int]]) -> None:
        self._words, self._languages = words, list(words)
        self._identifier = LanguageIdentifier(words, self._languages, self._languages[0])
        self._known = [code for code in words if identify.knows(code)]

    def detect(
        self, texts: list[str], format: Format = "text", expected: Collection[str] = ()
    ) -> list[Detected]:
        """The language of each text. One that is too short to tell goes with the others."""
        samples = [_passages(_prose(text, format)) for text in texts]
        shares = list(map(identify.language_shares, samples))
        evidence = list(map(self._log_likelihoods, samples, shares, strict=True))
        prior = {code: _EXPECTED * (code in expected) for code in self._languages}
        if len(texts) > 1:
            sizes = Counter[str]()
            for sample, scores in zip(samples, evidence, strict=True):
                sizes[max(scores, key=scores.__getitem__)] += identify.size(sample)
            for code in prior:
                prior[code] += math.log(_FLOOR + sizes[code] / max(sizes.total(), 1))
        return [
            self._unserved(sample, own) or self._likeliest(sample, own, scores, prior)
            for sample, own, scores in zip(samples, shares, evidence, strict=True)
        ]

    def _log_likelihoods(self, sample: list[str], shares: Shares) -> dict[str, float]:
        """A language that fastText lacks gets the probability that it gives to no served one."""
        words = _words(sample)
        known = {code: identify.family_share(shares, code) for code in self._known}
        rest = max(0.0, sum(shares.values()) - sum(known.values()))
        return {
            code: math.log(_FLOOR + known.get(code, rest)) - self._identifier.odds(words, code)
            for code in self._languages
        }

    def _likeliest(
        self, sample: list[str], shares: Shares, scores: dict[str, float], prior: dict[str, float]
    ) -> Detected:
        """The likeliest served language. Its confidence is low if it is only the least unfit."""
        scores = {code: score + prior[code] for code, score in scores.items()}
        best = max(scores, key=scores.__getitem__)
        posterior = 1 / sum(math.exp(score - scores[best]) for score in scores.values())
        fit = max(identify.share(shares, best), self._familiar(sample, best))
        return Detected(language=best, confidence=round(100 * posterior * fit))

    def _unserved(self, sample: list[str], shares: Shares) -> Detected | None:
        """The text's language, if that clearly is not among those served."""
        found = identify.main_language(shares)
        if found and all(
            identify.foreign_sentences([" ".join(sample)], code)[0]
            if code in self._known
            else identify.is_a_sentence(sample[0]) and self._familiar(sample, code) < _FAMILIAR
            for code in self._languages
        ):
            return Detected(language=found, confidence=round(100 * shares[found]))
        return None

    def _familiar(self, sample: list[str], code: str) -> float:
        """The share of the words that are among a served language's commonest."""
        words = _words(sample)
        return sum(word in self._words[code] for word in words) / max(len(words), 1)


def _prose(text: str, format: Format) -> str:
    """The text without markup, code, links and numbers, which are in no language."""
    text = " ".join(x.text for x in segments_of([take_off_markup(text, format == "html")[0]]))
    edges = [0, *(edge for span in find_spans(text) for edge in span), len(text)]
    return " ".join(text[start:end] for start, end in batched(edges, 2, strict=True))


def _passages(text: str) -> list[str]:
    passages = [x for x in _PASSAGE.findall(text) if any(map(str.isalpha, x))]
    return passages[:: math.ceil(len(passages) / _PASSAGES) or 1]


def _words(sample: list[str]) -> list[str]:
    return WORD.findall(" ".join(sample).lower())
