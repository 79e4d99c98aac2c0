"""Step 1: cut a line into the segments that a model can translate, and the text between them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import regex
import sentencex

from attnmt.decoding.batch import Hypothesis
from attnmt.decoding.constraints import Task
from attnmt.inference.markup import split_at_tags
from attnmt.text.lexicon import Lexicon
from attnmt.text.placeholders import Protected, Term
from attnmt.text.spans import EMOJI, find_spans, inside

# With the colour codes that text copied from a terminal brings.
_INVISIBLE = regex.compile(r"\x1b\[[\d;]*m|[\u200b\u2060\ufeff\xad[\p{Cc}\p{Cs}--\s]]", regex.V1)
_ODD_BREAKS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_BREAKS = re.compile(r"([\t\r\n]+)")
_SPACES = re.compile(r"\s+")
# Nothing in such a line can need more than being translated whole.
_PLAIN = re.compile(r"[¿¡]?[^\W\d_]++(?:(?:,? ¿?|\x27)[^\W\d_]++)*+[.?!]?")
_MAY_END_A_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[^\w\p{Sentence_Terminal}]*+\w")
_STOP_BEFORE_A_CAPITAL = regex.compile(r"(?<=\s)(\p{Ll}{2,}+)\. (?=[¿¡]?\p{Lu})")
_LEADING = regex.compile(rf"(?:\s|{EMOJI}|(?:[-–—*•·>#]++|\d{{1,3}}[.)])\s)*+")
_TRAILING = regex.compile(rf"(?r)(?:\s|{EMOJI})*")
_LETTER = regex.compile(r"\p{L}")
_CUTS = regex.compile(r"[\p{Sentence_Terminal};:,]{1,4}\s|[。！？；：，、]|\s")


@dataclass(slots=True)
class Candidate:
    """One translation of a segment.

    `written` and `final` are its text in corresponding parts, before and after its placeholders
    are filled. `attention` is [its words, the segment's words].
    """

    hypothesis: Hypothesis
    written: Sequence[str] = ()
    final: Sequence[str] = ()
    attention: np.ndarray | None = None

    @property
    def text(self) -> str:
        return "".join(self.final)


@dataclass(slots=True)
class Segment:
    """A sentence or, if that is too long, a part of one, which may not open or close it.

    Protecting fills in `terms`, `protected` and `task`. Decoding fills in `candidates`, best first.
    """

    text: str
    opens: bool = True
    closes: bool = True
    terms: Sequence[Term] = field(init=False)
    protected: Protected = field(init=False)
    task: Task = field(init=False)
    candidates: list[Candidate] = field(init=False)

    @property
    def best(self) -> Candidate:
        return self.candidates[0]


# Segments to translate, and strings to keep as they are.
type Line = list[str | Segment]


def segments_of(lines: Iterable[Line]) -> list[Segment]:
    return [part for line in lines for part in line if isinstance(part, Segment)]


def split_line(line: str, language: str, lexicon: Lexicon) -> Line:
    """Cut at line breaks, tabs, the ends of sentences and markup tags."""
    line = unicodedata.normalize("NFC", line)
    if _PLAIN.fullmatch(line):
        return [Segment(line)]
    parts: Line = []
    for block in _BREAKS.split(_INVISIBLE.sub("", _ODD_BREAKS.sub(" ", line))):
        for sentence in _sentences(block, language, lexicon):
            parts += _between_tags(sentence)
    return parts


def _between_tags(sentence: str) -> Line:
    """Cut at tags: as placeholders, a pair would pass for nouns, and crowd out what is between."""
    parts: Line = []
    for place, text in enumerate(split_at_tags(sentence)):
        parts += [text] if place % 2 else _trim(text)
    for before, after in pairwise(segments_of([parts])):
        before.closes = after.opens = not before.text[-1].isalnum() and before.text[-1] != ","
    return parts


def _sentences(text: str, language: str, lexicon: Lexicon) -> list[str]:
    if not _MAY_END_A_SENTENCE.search(text):
        return [text]
    cuts, position = set(), 0
    for sentence in sentencex.segment(language, text):
        position = max(position, text.find(sentence, position) + len(sentence))
        cuts.add(position)
    # The splitter takes a word that can be an abbreviation (no., mar.) for one, wherever it is.
    for match in _STOP_BEFORE_A_CAPITAL.finditer(text):
        if lexicon.usual.get(match[1]) == match[1]:
            cuts.add(match.end())
    ends = sorted((cuts - inside(find_spans(text))) | {len(text)})
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _trim(sentence: str, opens: bool = True, closes: bool = True) -> Line:
    """Set aside outer spaces, bullets and emoji; keep it all if no word would be left."""
    spans = find_spans(sentence)
    within = inside(spans)
    covered = within | {start for start, _ in spans}
    if all(letter.start() in covered for letter in _LETTER.finditer(sentence)):
        return [sentence]
    start = _LEADING.match(sentence).end()
    end = _TRAILING.match(sentence).start()
    # The sign of "25°" or "©2026" stays with its number.
    while start in within and not sentence[start - 1].isspace():
        start -= 1
    while end in within and not sentence[end].isspace():
        end += 1
    segment = Segment(_SPACES.sub(" ", sentence[start:end]), opens, closes)
    return [part for part in (sentence[:start], segment, sentence[end:]) if part]


def halve(segment: Segment, whole: list[tuple[int, int]]) -> Line:
    """Cut near the middle, at punctuation if there is any, and never inside a `whole` range."""
    text, within = segment.text, inside(whole)

    def cost(cut: tuple[int, int]) -> float:
        mark = text[cut[0]]
        return abs(cut[0] / len(text) - 0.5) + (0.5 if mark == " " else 0.15 * (mark in ",，、"))

    cuts = [match.span() for match in _CUTS.finditer(text, 1, len(text) - 1)]
    cuts = [cut for cut in cuts if cut[0] not in within]
    cuts = cuts or [(at, at) for at in range(1, len(text)) if at not in within]
    if not cuts:
        return [text]
    start, end = min(cuts, key=cost)
    mark = unicodedata.normalize("NFKC", text[start:end]).replace("、", ",").replace("。", ".")
    ends_sentence = mark[:1] in (".", "?", "!")
    return [
        *_trim(text[: end if ends_sentence else start].rstrip(), segment.opens, ends_sentence),
        " " if ends_sentence else mark.strip() + " ",
        *_trim(text[end:], ends_sentence, segment.closes),
    ]


def tidy(text: str) -> str:
    """The text composed (NFC), single-spaced and without invisible characters."""
    text = unicodedata.normalize("NFC", text)
    return " ".join((text if text.isprintable() else _INVISIBLE.sub("", text)).split())
