"""Cuts a line into the pieces that a model can translate, and the text between them."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

import regex
import sentencex

from attnmt.text.lexicon import Lexicon
from attnmt.text.spans import EMOJI, find_spans, inside

# With the colour codes that text copied from a terminal brings.
_INVISIBLE = regex.compile(r"\x1b\[[\d;]*m|[\u200b\u2060\ufeff\xad[\p{Cc}\p{Cs}--\s]]", regex.V1)
_ODD_BREAKS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_BREAKS = re.compile(r"([\t\r\n]+)")
_TAG = re.compile(r"(</?[A-Za-z][\w:-]*+(?:\s[^<>]{0,200})?/?>)")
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
class Piece:
    """A sentence or, if it is too long, a part of one, which may not open or close it."""

    text: str
    opens: bool = True
    closes: bool = True


def split_line(line: str, language: str, lexicon: Lexicon) -> list[str | Piece]:
    """Pieces to translate, and strings to keep as they are."""
    line = unicodedata.normalize("NFC", line)
    if _PLAIN.fullmatch(line):
        return [Piece(line)]
    parts: list[str | Piece] = []
    for block in _BREAKS.split(_INVISIBLE.sub("", _ODD_BREAKS.sub(" ", line))):
        for sentence in _sentences(block, language, lexicon):
            parts += _between_tags(sentence)
    return parts


def _between_tags(sentence: str) -> list[str | Piece]:
    """As slots, a pair of markup tags would pass for two nouns, and crowd out the word between."""
    parts: list[str | Piece] = []
    for place, text in enumerate(_TAG.split(sentence)):
        parts += [text] if place % 2 else _peel(text)
    pieces = [part for part in parts if isinstance(part, Piece)]
    for before, after in pairwise(pieces):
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


def _peel(sentence: str, opens: bool = True, closes: bool = True) -> list[str | Piece]:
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
    piece = Piece(_SPACES.sub(" ", sentence[start:end]), opens, closes)
    return [part for part in (sentence[:start], piece, sentence[end:]) if part]


def halve(piece: Piece, whole: list[tuple[int, int]]) -> list[str | Piece]:
    """Cut near the middle, at punctuation if there is any, and never inside a `whole` range."""
    text, within = piece.text, inside(whole)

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
        *_peel(text[: end if ends_sentence else start].rstrip(), piece.opens, ends_sentence),
        " " if ends_sentence else mark.strip() + " ",
        *_peel(text[end:], ends_sentence, piece.closes),
    ]


def tidy(text: str) -> str:
    """One piece, whole: composed, single-spaced and without invisible characters."""
    text = unicodedata.normalize("NFC", text)
    return " ".join((text if text.isprintable() else _INVISIBLE.sub("", text)).split())
