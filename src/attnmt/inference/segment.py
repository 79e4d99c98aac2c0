"""Step 1: cut a text into sentences to translate, and what stands between them."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from attnmt.common.languages import base_language
from attnmt.inference.markup import take_off_markup
from attnmt.inference.numbers import localise
from attnmt.inference.parts import AlreadyTranslated, Edit, Format, Line, Segment, segments_of
from attnmt.inference.profile import ELLIPSIS, LONGEST_ABBREVIATION, Profile
from attnmt.inference.punctuation import Punctuation
from attnmt.text.lexicon import Lexicon
from attnmt.text.patterns import Pattern
from attnmt.text.spans import EMOJI, find_spans, inside

# With the colour codes that text copied from a terminal brings.
_INVISIBLE = Pattern(r"\x1b\[[\d;]*m|[\u200b\u2060\ufeff\xad[\p{Cc}\p{Cs}--\s]]", regex.V1)
_ODD_BREAKS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_ODD_SPACES = re.compile(r"\s{2,}|[^\S ]")
# Such a line is one sentence with nothing to take off. Most are, so this is for speed alone.
_PLAIN = re.compile(r"[¿¡]?[^\W\d_]++(?:(?:,? ¿?|\x27)[^\W\d_]++)*+[.?!]?")
_BOUNDARY = Pattern(
    r"(?:(?P<ellipsis>…|\.{3,}+)|(?P<mark>\p{Sentence_Terminal}++))"
    r"(?:[\p{Pe}\p{Pf}\"'*_]|\s\p{Pf}(?!\S))*+(?P<space>\s*+)(?=\S)"
    # A label before a sentence: one word and a colon, or words in brackets.
    r"|^\s*+\**+[\p{L}\p{M}]++\**+\s?:\**+\s++(?=\S)"
    # Mentions or kept elements before a sentence, as a reply has.
    r"|(?:^\s*+|(?<=\p{Sentence_Terminal}\s))(?:(?:@[\w.@-]++|\p{Co})\s++){1,50}+"
    r"(?=[¿¡]|(?P<first>\p{Lu}[\p{L}\p{M}]*+))"
    r"|^\s*+\p{Ps}[^\p{Ps}\p{Pe}]{1,40}+\p{Pe}\s*+(?=[¿¡]?\p{Lu})"
)
_STOP = Pattern(r"(?r)[\p{Sentence_Terminal}…]\W{0,3}")
_COMMON = 30
_LAST_WORD = Pattern(r"(?r)[\p{L}\p{M}\d]*+")
_NEXT_LETTER = Pattern(r"[^\p{L}\d]{0,4}+(.)")
_LIST_MARKER = r"(?:[-–—*+•·>#]++|\[[ xX]\]|\d{1,3}(?:\.\d{1,3})*+[.)]|\(?\p{L}\))\s|\(\w{1,3}\)"
_LEADING = Pattern(rf"(?:\s|{EMOJI}|{_LIST_MARKER})*+")
_TRAILING = Pattern(rf"(?:\s|{EMOJI})++")
_LETTER = Pattern(r"\p{L}")
_QUOTES = Pattern(r"[\p{Pi}\p{Pf}\p{Ps}\p{Pe}\"]")
_CUTS = Pattern(r"\s?(\p{Terminal_Punctuation}{1,4})(?:\s|(?<=\p{ea=F}|\p{ea=W}))|\s")


class Segmenter:
    """Cuts texts that are to be translated into the language `to`."""

    def __init__(
        self, lexicon: Lexicon, profile: Profile, punctuation: Punctuation, to: str
    ) -> None:
        self.punctuation = punctuation
        self.lexicon, self.profile, self.to = lexicon, profile, to
        self.identifier = profile.identifier(to)

    def split(self, text: str, format: Format = "text") -> tuple[Line, dict[int, str]]:
        """The text's parts, and what `take_off_markup` gives for putting its elements back."""
        line, objects = self._parts(unicodedata.normalize("NFC", text), format == "html")
        is_one_part = (
            len(line) < 2 or sum(isinstance(x, Segment) or not x.isspace() for x in line) < 2
        )
        if format == "text" and is_one_part:
            return line, objects
        # A heading, a cell or an item in a list gets no full stop that it did not have.
        segments = segments_of([line])
        for segment in segments:
            is_open = segment.text[-1].isalnum() or (
                format != "text" and not _STOP.match(segment.text)
            )
            segment.closes &= not is_open
        if format == "fragment" and segments and segments[0].text[0].islower():
            segments[0].opens = False
        return line, objects

    def _parts(self, text: str, is_html: bool) -> tuple[Line, dict[int, str]]:
        if not is_html and _PLAIN.fullmatch(text):
            return [self._identified(Segment(text))], {}
        paragraphs, objects = take_off_markup(
            _INVISIBLE.sub("", _ODD_BREAKS.sub(" ", text)), is_html, self.profile.seldom_last
        )
        line: Line = []
        for paragraph in paragraphs:
            parts = [paragraph] if isinstance(paragraph, str) else self._sentences(paragraph)
            line += [x if isinstance(x, str) else self._identified(x) for x in parts if x]
        return line, objects

    def _identified(self, segment: Segment) -> str | Segment:
        segment.language = self.identifier.language(segment.text)
        if segment.language == self.to:
            return AlreadyTranslated(segment.markup(0, len(segment.text), segment.tags))
        if "  " in segment.text or not segment.text.isprintable():
            segment.edit([Edit(*space.span(), " ") for space in _ODD_SPACES.finditer(segment.text)])
        return segment

    def _sentences(self, paragraph: Segment) -> Line:
        ends = list(self._sentence_ends(paragraph.text))
        if ends and self.punctuation.take_off_pairs(paragraph, across=ends):
            ends = list(self._sentence_ends(paragraph.text))
        text, cuts = paragraph.text, [0, *ends, len(paragraph.text)]
        trimmed = {pair: _trimmed(text, *pair) for pair in pairwise(cuts)}
        kept = [each for each in trimmed.values() if each]
        # A separator is swapped for one character, so the sentences stay in their places.
        if wordless := [pair for pair, each in trimmed.items() if not each]:
            paragraph.edit(self._localised(text, wordless))
        line = paragraph.split(kept)
        for segment, (start, _) in zip(segments_of([line]), kept, strict=True):
            goes_on = text[max(start - 9, 0) : start].rstrip().endswith((ELLIPSIS, "...", ":"))
            segment.opens = not (goes_on and text[start].islower())
        return line

    def _localised(self, text: str, parts: list[tuple[int, int]]) -> list[Edit]:
        """The edits to the numbers in the `parts` that have no words, such as a table's cell."""
        languages = self.identifier.source_language(text), self.to
        return [
            Edit(start, end, new)
            for first, last in parts
            for start, end in ((first + a, first + b) for a, b in find_spans(text[first:last]))
            if (new := localise(text[start:end], "", *languages, self.profile.verbatim_numbers))
            != text[start:end]
        ]

    def _sentence_ends(self, text: str) -> Iterator[int]:
        """Where sentences end. The corpus decides on words that it knows, sentencex on others."""
        if not _BOUNDARY.search(text):
            return
        within = inside(find_spans(text, joined=False))
        has_capitals, by_rules = self.lexicon.case == "mixed" and not text.islower(), None
        for match in _BOUNDARY.finditer(text):
            start, end = match.span()
            if end in within or (match["mark"] and start + 1 in within):
                continue
            following = _NEXT_LETTER.match(text, end)
            # Code and emphasised names keep their case at the start of a sentence.
            is_code = not following or following.end() in within or text[end] == "*"
            first = "" if is_code else following[1]
            first = following[1] if following and following[1].isdigit() else first
            if match["first"]:
                is_end = self.lexicon.usual.get(match["first"].lower(), "a").islower()
            elif match["ellipsis"]:
                is_end = first.isupper() or not self.profile.reads(ELLIPSIS)
            elif not match["mark"] or unicodedata.east_asian_width(match["mark"][-1]) in "FW":
                is_end = True
            elif not match["space"]:
                is_end = False
            elif match["mark"] != ".":
                # Only a capital tells a new sentence from `“Go!” said Tom.`
                is_bare = match.end("mark") == match.start("space")
                is_end = is_bare or (has_capitals and not first.islower())
            else:
                word = _LAST_WORD.match(text, max(start - 40, 0), start)[0]
                is_whole = word.lower() in self.lexicon.usual or len(word) > LONGEST_ABBREVIATION
                if word in self.profile.abbreviations or _is_initial(word, has_capitals):
                    is_end = False
                elif has_capitals and first.islower():
                    is_end = self._is_common(word) and match.end("mark") == match.start("space")
                elif not word or (is_whole and not first.isdigit()):
                    is_end = True
                else:
                    by_rules = by_rules or self._ends_by_rules(text)
                    is_end = start + 1 in by_rules and not (first.isdigit() and len(word) <= 4)
            if is_end:
                yield end

    def _is_common(self, word: str) -> bool:
        counts = (self.profile.words[source] for source, _ in self.profile.directions)
        return len(word) > 1 and any(each.get(word, 0) >= _COMMON for each in counts)

    def _ends_by_rules(self, text: str) -> set[int]:
        """Where sentencex ends sentences. It would end none within quotes, so those are blanked."""
        ends, position, text = {0}, 0, _QUOTES.sub(" ", text)
        language = base_language(self.identifier.source_language(text))
        for sentence in sentencex.segment(language, text):
            position = max(position, text.find(sentence.strip(), position) + len(sentence.strip()))
            ends.add(position)
        return ends


def _is_initial(word: str, has_capitals: bool) -> bool:
    """Whether a word before a dot is one capital or, as some plurals are, a doubled one."""
    return has_capitals and word.isupper() and len(set(word)) == 1 and len(word) <= 2


def _trimmed(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The range without outer spaces, list markers and emoji, or None if it has no word."""
    sentence = text[start:end]
    spans = find_spans(sentence)
    within = inside(spans)
    covered = within | {first for first, _ in spans}
    first, last = _LEADING.match(sentence).end(), len(sentence)
    if all(letter.start() in covered for letter in _LETTER.finditer(sentence, first)):
        return None
    for trailing in _TRAILING.finditer(sentence, first):
        last = trailing.start() if trailing.end() == len(sentence) else last
    # The sign of "25°" or "©2026" stays with its number, and an element with its sentence.
    while first and (first in within or _is_element(sentence[:first].rstrip()[-1:])):
        if sentence[first - 1].isspace() and not _is_element(sentence[:first].rstrip()[-1:]):
            break
        first -= 1
    while last < len(sentence) and (
        (last in within and not sentence[last].isspace())
        or _is_element(sentence[last:].lstrip()[:1])
    ):
        last += 1
    return start + first, start + last


def _is_element(character: str) -> bool:
    return character >= "\U000f0000"


def halve(segment: Segment, whole: list[tuple[int, int]], comma: str) -> Line:
    """Cut near the middle, at punctuation if there is any, and never inside a `whole` range.

    `comma` is the target language's, with its spaces.
    """
    text, within = segment.text, inside(whole)

    def cost(cut: tuple[int, int, str]) -> float:
        start, _, mark = cut
        return abs(start / len(text) - 0.5) + (0.15 * _is_comma(mark) if mark else 0.5)

    cuts = [(x.start(), x.end(), x[1] or "") for x in _CUTS.finditer(text, 1, len(text) - 1)]
    cuts = [cut for cut in cuts if within.isdisjoint(cut[:2])]
    cuts = cuts or [(at, at, "") for at in range(1, len(text)) if at not in within]
    if not cuts:
        return [segment]
    start, end, mark = min(cuts, key=cost)
    is_end = bool(regex.match(r"\p{Sentence_Terminal}", mark))
    start = text.index(mark, start) + len(mark) if is_end else start
    joiner = comma.replace(comma.strip(), "" if is_end else unicodedata.normalize("NFKC", mark))
    joiner = comma if _is_comma(mark) else joiner.replace("  ", " ")
    # A copy, since the target's punctuation takes the place of the source's.
    copy = Segment(text, segment.language, segment.tags, segment.is_html)
    copy.edit([Edit(start, end, joiner)])
    ranges = [
        _trimmed(copy.text, 0, start),
        _trimmed(copy.text, start + len(joiner), len(copy.text)),
    ]
    line = copy.split(kept := [each for each in ranges if each])
    for half, each in zip(segments_of([line]), kept, strict=True):
        is_first = each == ranges[0]
        half.opens = segment.opens if is_first else is_end
        half.closes = is_end if is_first else segment.closes
        half.has_pairs = segment.has_pairs
    return [part for part in line if part]


def _is_comma(mark: str) -> bool:
    return len(mark) == 1 and unicodedata.name(mark, "").endswith("COMMA")


def tidy(text: str) -> str:
    """The text composed (NFC), single-spaced and without invisible characters."""
    text = unicodedata.normalize("NFC", text)
    return " ".join((text if text.isprintable() else _INVISIBLE.sub("", text)).split())
