"""Placeholders: how text is copied from source to target without the network having to spell it.

    typed        Xiomara compró 3847 libros.
    model reads  xiomara⓪ compró 0000① libros.
    model writes ⓪ bought ① books.

A span, a glossary term or an evident name must be copied. Any other unknown word may be: it could
be a name, or a verb form that the corpus lacks, and the network has learnt to tell.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from attnmt.text.lexicon import OPENS_A_SENTENCE, WORD, Lexicon
from attnmt.text.spans import NUMBER_WITH_ENDING, SEPARATED_DIGITS, find_spans, shape
from attnmt.text.symbols import PLACEHOLDERS, TERM

_PLACEHOLDER = re.compile(f"([{PLACEHOLDERS}])")


class Placeholder(NamedTuple):
    value: str
    kind: Literal["span", "term", "word"]


class Term(NamedTuple):
    """A place in the source, and what a glossary says that it becomes."""

    start: int
    end: int
    target: str


class Protected(NamedTuple):
    """A sentence in parts, as typed and as the model reads it, and each part's placeholder."""

    typed: list[str]
    read: list[str]
    placeholders: dict[int, Placeholder]

    def values(self) -> list[str]:
        return [placeholder.value for placeholder in self.placeholders.values()]

    def parts(self, symbols: str = PLACEHOLDERS) -> list[str]:
        """The parts for the model, each placeholder followed by its symbol."""
        parts = self.read.copy()
        for place, symbol in zip(self.placeholders, symbols, strict=False):
            parts[place] += symbol
        return parts


def protect_source(text: str, lexicon: Lexicon, terms: Sequence[Term] = ()) -> Protected:
    """Respell the known words as the corpus does, and give the rest their placeholders."""
    protected = Protected([], [], {})
    caseless = lexicon.case != "mixed" or text.islower() or text.isupper()
    position = 0
    for start, end, target in _spans_and_terms(text, terms):
        _protect_words(text[position:start], lexicon, caseless, protected)
        number = NUMBER_WITH_ENDING.fullmatch(text, start, end)
        if number and not target and number[2] in lexicon.endings:
            end = number.end(1)
        typed = text[start:end]
        placeholder = Placeholder(target, "term") if target else Placeholder(typed, "span")
        protected.placeholders[len(protected.typed)] = placeholder
        protected.typed.append(typed)
        protected.read.append(
            f"{TERM} {lexicon.usual.get(typed.lower(), typed)}" if target else shape(typed)
        )
        position = end
    _protect_words(text[position:], lexicon, caseless, protected)
    return protected


def _spans_and_terms(text: str, terms: Sequence[Term]) -> Iterator[tuple[int, int, str]]:
    """The terms, and the spans in the text between them, which have no target."""
    position = 0
    for term in [*sorted(terms), None]:
        for start, end in find_spans(text[position : term.start if term else None]):
            yield position + start, position + end, ""
        if term:
            yield term
            position = term.end


def _protect_words(text: str, lexicon: Lexicon, caseless: bool, protected: Protected) -> None:
    typed = WORD.split(text)
    read = typed.copy()
    usual, offset, titled = lexicon.usual, len(protected.typed), text.istitle()
    for place in range(1, len(typed), 2):
        word = typed[place]
        first = offset + place == 1
        spelling = usual.get(word.lower() if first or caseless else word)
        if lexicon.case == "upper" and word[0] in lexicon.alphabet:
            spelling = word.upper()
        if spelling is None:
            lower = word.lower()
            opens = first or OPENS_A_SENTENCE.search(typed[place - 1])
            # Capitals tell a name only in mid-sentence, and not In A Title or for EMPHASIS.
            telling = not (opens or caseless or word.isupper() or titled)
            spelling = None if telling else usual.get(lower)
            if spelling is None:
                spelling = word if telling else lower
                if 2 * sum(map(lexicon.alphabet.__contains__, word)) < len(word):
                    protected.placeholders[offset + place] = Placeholder(word, "span")
                    spelling = shape(word)
                elif word != lower or (caseless and word != word.upper()):
                    is_a_name = telling and lexicon.copies_names and lower not in usual
                    protected.placeholders[offset + place] = Placeholder(
                        word, "span" if is_a_name else "word"
                    )
        read[place] = spelling
    protected.typed.extend(typed)
    protected.read.extend(read)


def protect_pair(protected: Protected, target: str, symbols: str = PLACEHOLDERS) -> tuple[str, str]:
    """Both sides as the model learns them. A span that the target lacks is shown as typed."""
    if not protected.placeholders:
        return "".join(protected.read), target
    parts, unused = protected.read.copy(), list(reversed(symbols))
    for place, placeholder in protected.placeholders.items():
        found = _find_copy(placeholder.value, target) if unused else None
        if found:
            target = target[: found[0]] + unused[-1] + target[found[1] :]
        if found or (unused and placeholder.kind == "word"):
            parts[place] += unused.pop()
        elif placeholder.kind != "word":
            parts[place] = protected.typed[place]
    return "".join(parts), target


def _find_copy(value: str, target: str) -> tuple[int, int] | None:
    """Where the target has a placeholder's value, or the same number with other separators."""
    found = find_whole(value, target, any_case=False) or find_whole(value, target)
    if found or not (number := SEPARATED_DIGITS.search(value)):
        return found
    for other in SEPARATED_DIGITS.finditer(target):
        if re.split(r"\D", other[0]) == re.split(r"\D", number[0]):
            return find_whole(value.replace(number[0], other[0]), target)
    return None


def find_whole(value: str, text: str, any_case: bool = True) -> tuple[int, int] | None:
    """The first place of `value` in `text` that is not inside a word or number."""
    lower, value = (fold_case(text), fold_case(value)) if any_case else (text, value)
    start = lower.find(value)
    while start >= 0:
        end = start + len(value)
        ordinal = value[-1].isdigit() and lower[end : end + 1].isalpha()
        if not _runs_on(lower[:start], value) and (ordinal or not _runs_on(value, lower[end:])):
            return start, end
        start = lower.find(value, start + 1)
    return None


def fold_case(text: str) -> str:
    """Lower case of the same length, which the dotted capital I would break."""
    return text.replace("İ", "i").lower()


def fill_placeholders(output: str, values: Sequence[str]) -> tuple[list[str], list[str]]:
    """The model's output in corresponding parts, as written and with `values` for its symbols."""
    written = _PLACEHOLDER.split(output)
    final = written.copy()
    for place in range(1, len(written), 2):
        number = PLACEHOLDERS.index(written[place])
        value = values[number] if number < len(values) else ""
        before, after = "".join(final[:place]), final[place + 1]
        if _runs_on(before, value):
            value = " " + value
        if _runs_on(value, after) and not (value.isdigit() and after[0].isalpha()):
            value += " "
        final[place] = value
    return written, final


def _runs_on(left: str, right: str) -> bool:
    """Whether the two would fuse into one word, in a script that puts spaces between words."""
    edges = left[-1:] + right[:1]
    return len(edges) == 2 and all(c.isdigit() or c.lower() != c.upper() for c in edges)
