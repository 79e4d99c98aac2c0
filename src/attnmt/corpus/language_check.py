"""Checks that two columns of text are in the languages that they are taken for."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attnmt.common.languages import language_name
from attnmt.corpus import identify

_PASSAGE_BYTES = 50
_MIN_LETTERS = 8


class Contradiction(NamedTuple):
    """What the text shows, in words, and the code that each column should have."""

    finding: str
    codes: tuple[str, str]


class Evidence:
    """A sample of pairs of texts, by which the languages of two columns are judged."""

    def __init__(self, pairs: Iterable[Sequence[str]]) -> None:
        # A repeat tells nothing, nor does a name or an untranslated row, alike on both sides.
        different = dict.fromkeys(map(tuple, pairs))
        rows = [pair for pair in different if all(pair) and pair[0].lower() != pair[1].lower()]
        self.rows = identify.sample(rows)
        self.texts = [_passages(row[side] for row in self.rows) for side in (0, 1)]
        self.shares = [identify.language_shares(texts) for texts in self.texts]

    def favour(self, codes: Sequence[str], over: Sequence[str]) -> bool:
        """Whether the text clearly fits these two codes better than those."""
        lead = sum(
            identify.share(shares, code) - identify.share(shares, other)
            for shares, code, other in zip(self.shares, codes, over, strict=True)
        )
        if min(sum(map(str.isalpha, "".join(texts))) for texts in self.texts) < _MIN_LETTERS:
            return False
        # Of at most 2. One term may well look like a word of the other column's language.
        return lead >= (1.0 if len(self.rows) < 3 else 0.75 if len(self.rows) < 5 else 0.45)

    def contradiction(self, first: str, second: str) -> Contradiction | None:
        """What is wrong, if the columns are swapped or one is clearly in another language."""
        codes, swapped = [first, second], self.favour([second, first], [first, second])
        right, findings = codes[::-1] if swapped else codes.copy(), []
        for side, code in enumerate(codes):
            found = identify.other_language(self.texts[side], code)
            if found and not identify.is_same(found, right[side]):
                right[side] = codes[1 - side] if identify.is_same(found, codes[1 - side]) else found
            if found or (swapped and self._is_likeliest(side, right[side])):
                findings.append(f"what is read as {_named(code)} is {_named(right[side])}")
        if right == codes:
            return None
        finding = ", and ".join(findings) or f"{_named(first)} and {_named(second)} are swapped"
        return Contradiction(finding, (right[0], right[1]))

    def doubts(self, *codes: str) -> Iterator[str]:
        """Each column in which its language is not found, though no other one clearly is.

        It may hold keys or a language that the identifier does not know. But the identifier also
        misses some languages that it lists, so this is no contradiction.
        """
        for texts, shares, code in zip(self.texts, self.shares, codes, strict=True):
            is_missing = identify.family_share(shares, code) < identify.MIN_SHARE
            if is_missing and identify.can_judge(texts, code):
                yield f"what is read as {_named(code)} does not look like it"

    def _is_likeliest(self, side: int, code: str) -> bool:
        shares = self.shares[side]
        return identify.share(shares, code) >= max(shares.values(), default=1)


def _passages(texts: Iterable[str]) -> list[str]:
    """The texts, with short ones joined: the identifier is poor at single words."""
    passages = [""]
    for text in texts:
        if identify.size(passages[-1:]) >= _PASSAGE_BYTES:
            passages.append("")
        passages[-1] += f"{text} "
    return passages


def _named(code: str) -> str:
    return code if (name := language_name(code)) == code else f"{name} ({code})"
