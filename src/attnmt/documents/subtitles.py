"""SRT and WebVTT. Only the lines of text are replaced, so times, settings and notes stay as typed.

Lines that make up a sentence are translated together, also across cues, and broken again.
"""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from attnmt.documents.job import Job
from attnmt.documents.layout import break_like, join_lines
from attnmt.documents.paragraph import (
    Code,
    Paragraph,
    Piece,
    inner_range,
    is_well_nested,
    joined,
    mark,
    render,
    text_of,
)
from attnmt.text.patterns import Pattern

# No sentence goes on over a longer pause, in seconds, or for more characters.
_LONGEST_PAUSE, _LONGEST_SENTENCE, _LONGEST_PARAGRAPH = 3.0, 500, 10_000
# A file with this share of cues that end a sentence is punctuated: any other cue goes on.
_PUNCTUATED_SHARE = 0.2

_TIME = r"(?:(\d{1,6}):)?(\d{1,2}):(\d{1,2})(?:[,.](\d{1,6}))?"
_TIMING = re.compile(rf"\s*+{_TIME}\s*+-->\s*+{_TIME}(?:\s.*)?")
_LIKE_TIMING = re.compile(r"\s*+\d+:\d+:\d+[,.]\d+\s*+-|.*\d\s*+-->")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|\Z)")
_TAG = re.compile(r"(</?[A-Za-z][^<>]*+>|<[\d:.]++>|\{\\[^{}]*+\})")
_ENDS = Pattern(r"(?:[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"' ]*+|[\]♪♫])\Z")
_TERMINAL = Pattern(r"\p{Sentence_Terminal}")
_NEW_SPEAKER = Pattern(r"[-–—\[♪♫]|>>|\p{Lu}[\p{Lu}\d ]++:")
_LOWER_CASE = Pattern(r"[^\p{L}\d]*+\p{Ll}")
_ELLIPSIS = r" ?(?:\.{3}|…) ?"


@dataclass
class _Line:
    """A line of a cue. Its outer spaces, and tags around all of it, are `before` and `after`."""

    number: int
    cue: int
    times: tuple[float, float]
    before: str
    pieces: list[Piece]
    after: str

    @property
    def text(self) -> str:
        return text_of(self.pieces).strip()


def translate_srt(job: Job) -> bytes:
    return _translate(job, is_vtt=False)


def translate_vtt(job: Job) -> bytes:
    return _translate(job, is_vtt=True)


def _translate(job: Job, is_vtt: bool) -> bytes:
    text = job.text()
    rows: list[str | None] = list(source := text.content.split("\n"))
    if is_vtt and not source[0].startswith("WEBVTT"):
        raise job.error("line 1", "a WebVTT file starts with WEBVTT")
    groups = list(_sentences(list(_lines(job, source, is_vtt))))
    paragraphs = [
        Paragraph(join_lines([line.pieces for line in group]), f"line {group[0].number}")
        for group in groups
    ]
    job.translate(paragraphs)
    escape = _escape_vtt if is_vtt else lambda text: text.replace("-->", "->")
    for group, paragraph in zip(groups, paragraphs, strict=True):
        if paragraph.is_changed:
            for line, row in zip(group, _lay_out(group, paragraph, escape), strict=True):
                rows[line.number - 1] = row
    if is_vtt:
        for at, row in enumerate(source[: source.index("") if "" in source else 0]):
            rows[at] = f"Language: {job.target}" if row.startswith("Language:") else rows[at]
    return text.encode("\n".join(row for row in rows if row is not None))


def _lines(job: Job, rows: list[str], is_vtt: bool) -> Iterator[_Line]:
    """The lines of text. As players do, this allows a blank line in a cue, or none after it."""
    cue, times, in_note = 0, (0.0, 0.0), False
    for at, row in enumerate(rows):
        opens_block = not at or not rows[at - 1].strip()
        precedes_timing = at + 1 < len(rows) and bool(_LIKE_TIMING.match(rows[at + 1]))
        if found := _TIMING.fullmatch(row):
            cue, in_note = at + 1, False
            times = _seconds(*found.groups()[:4]), _seconds(*found.groups()[4:])
        elif not row.strip():
            in_note = False
        elif in_note or (is_vtt and opens_block and _NOT_A_CUE.match(row)):
            in_note = True
        elif _LIKE_TIMING.match(row):
            raise job.error(f"line {at + 1}", f"cannot read the times in {row[:60]!r}")
        elif precedes_timing and (row.strip().isdigit() or (is_vtt and opens_block)):
            continue  # The cue's number or name.
        elif not cue or (opens_block and row.strip().isdigit()):
            raise job.error(f"line {at + 1}", f"{row[:60]!r} is not followed by a cue's times")
        else:
            yield _Line(at + 1, cue, times, *_split_tags(row, is_vtt))


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def _split_tags(row: str, is_vtt: bool) -> tuple[str, list[Piece], str]:
    """What stands before the line's words, its pieces, and what stands after them."""
    pieces: list[Piece] = []
    opened: list[Code] = []
    for at, part in enumerate(_TAG.split(row)):
        if not at % 2:
            pieces += filter(None, re.fullmatch(r"(\s*)(.*\S)?(\s*)", part).groups())  # type: ignore[union-attr]
            continue
        pieces.append(code := mark(part))
        name = re.split(r"[\s.>]", part.lstrip("</"))[0].lower()
        if not part.startswith("</"):
            opened += [code] * name[:1].isalpha()
        elif opened and re.match(rf"(?i)<{re.escape(name)}\b", opened[-1].value):
            first = opened.pop()
            first.kind, code.kind = "open", "close"
            first.name = code.name = "g"
            first.ordered = code.ordered = False

    start, end = inner_range(pieces)
    unescape = _unescape_vtt if is_vtt else str
    inner = joined(unescape(x) if isinstance(x, str) else x for x in pieces[start:end])
    return render(pieces[:start]), inner, render(pieces[end:])


def _unescape_vtt(text: str) -> str:
    return re.sub(r"&#?\w{1,32};", lambda found: html.unescape(found[0]), text).replace("\n", " ")


def _escape_vtt(text: str) -> str:
    return html.escape(text, quote=False)


def _sentences(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Runs of lines that no sentence reaches beyond."""
    lines = [line for line in lines if line.text]
    last_lines = [list(cue)[-1] for _, cue in groupby(lines, lambda line: line.cue)]
    ends = sum(bool(_ENDS.search(line.text)) for line in last_lines)
    is_punctuated = ends >= _PUNCTUATED_SHARE * len(last_lines)
    group: list[_Line] = []
    sentence = paragraph = 0
    for line in lines:
        has_room = sentence < _LONGEST_SENTENCE and paragraph < _LONGEST_PARAGRAPH
        if group and has_room and _goes_on(group[-1], line, is_punctuated):
            _take_off_ellipses(group[-1], line)
        elif group:
            yield group
            group, sentence, paragraph = [], 0, 0
        group.append(line)
        paragraph += len(line.text)
        sentence = 0 if _TERMINAL.search(line.text) else sentence + len(line.text)
    yield from [group] if group else []


def _goes_on(last: _Line, line: _Line, is_punctuated: bool) -> bool:
    if _NEW_SPEAKER.match(line.text) or last.text.endswith(("]", "♪", "♫")):
        return False
    voices = [re.findall(r"<v[ .][^>]*>", each.before) for each in (last, line)]
    if voices[1] and voices[0] and voices[0] != voices[1]:
        return False
    if last.cue == line.cue:
        return True
    # A tag that has no partner in its line, such as a word's own time, must stay in its cue.
    if any(isinstance(x, Code) and x.ordered for x in [*last.pieces, *line.pieces]):
        return False
    if not -_LONGEST_PAUSE <= line.times[0] - last.times[1] <= _LONGEST_PAUSE:
        return False
    if _LOWER_CASE.match(line.text) or last.text.endswith(","):
        return True
    is_a_sign = last.text.isupper() and not line.text.isupper()
    is_a_sound = last.text.startswith("(") and last.text.endswith(")")
    return is_punctuated and not (_ENDS.search(last.text) or is_a_sign or is_a_sound)


def _take_off_ellipses(last: _Line, line: _Line) -> None:
    """Subtitlers mark with an ellipsis that a sentence goes on in the next cue."""
    end, start = last.pieces[-1], line.pieces[0]
    if last.cue == line.cue or not _LOWER_CASE.match(line.text):
        return
    if isinstance(end, str) and (found := re.search(rf"(?<=\w){_ELLIPSIS}\Z", end)):
        last.pieces[-1], last.after = end[: found.start()], found[0] + last.after
    if isinstance(start, str) and (found := re.match(rf"{_ELLIPSIS}(?=\w)", start)):
        line.pieces[0], line.before = start[found.end() :], line.before + found[0]


def _lay_out(
    group: list[_Line], paragraph: Paragraph, escape: Callable[[str], str]
) -> list[str | None]:
    """The new row for each line, or None for one that the translation has no words for."""
    broken = break_like([line.pieces for line in group], paragraph.translation)
    texts: list[str] = []
    opened: list[Code] = []
    closing = _closing_tags(paragraph.translation)
    for pieces in broken:  # A pair that runs over a break is closed there, and opened again.
        reopened = render(opened)
        for piece in pieces:
            if isinstance(piece, Code) and piece.kind in ("open", "close"):
                opened = [*opened, piece] if piece.kind == "open" else opened[:-1]
        texts.append(reopened + render(pieces, escape) + "".join(map(closing.get, opened[::-1])))  # type: ignore[arg-type]

    rows: list[str | None] = []
    shown = 0
    for at, line in enumerate(group):
        if at < len(texts) or line.cue != group[at - 1].cue:
            # A cue with no words of its own goes on showing the last ones.
            rows.append(line.before + texts[min(at, len(texts) - 1)] + line.after)
            shown = at
        else:
            rows[shown] = f"{rows[shown]}{line.before}{line.after}"
            rows.append(None)
    return rows


def _closing_tags(pieces: list[Piece]) -> dict[Code, str]:
    partners: dict[Code, Code] = {}
    is_well_nested((piece for piece in pieces if isinstance(piece, Code)), partners)
    return {first: last.value for last, first in partners.items()}
