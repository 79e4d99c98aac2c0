"""What a sample of a file's rows shows of it: its languages, and whether it is escaped."""

from collections.abc import Iterator, Sequence
from itertools import batched, chain, groupby

from attnmt.common.languages import closest
from attnmt.corpus import identify
from attnmt.corpus.documents import Document
from attnmt.corpus.language_check import Evidence
from attnmt.corpus.preprocessed import is_escaped, is_tokenised
from attnmt.corpus.tally import WARNING, Tally
from attnmt.errors import UserError

# A sample is looked at in parts too, each by a few of its rows: two files may have been joined.
_PARTS, _PART_ROWS = 10, 20


class WrongLanguage(UserError):
    """A file's text contradicts the languages that it is read as."""


def check_languages(
    document: Document,
    sample: Sequence[tuple[int, dict[str, str]]],
    codes: tuple[str, ...],
    wanted: tuple[str, ...],
) -> list[str]:
    """Refuse the document if the text of these two columns contradicts their `codes`.

    Lesser doubts are returned as warnings. `sample` has rows after their lines, and `wanted`
    starts with the source language and the target language.
    """
    rows = [(line, [row.get(code, "").strip() for code in codes]) for line, row in sample]
    evidence = Evidence(texts for _, texts in rows)
    if fault := evidence.contradiction(*codes):
        advice = _advice(document, dict(zip(codes, fault.codes, strict=True)), wanted)
        raise WrongLanguage(f"{document.name}: {fault.finding}. {advice}")
    doubts = [
        f"its columns look swapped from about line {first:,} to {last:,}. Put them in one order"
        for first, last in _swapped_parts(rows, codes)
    ] or [
        f"{doubt}. Check its columns with `attnmt corpus`; if they are right, ignore this"
        for doubt in evidence.doubts(*codes)
    ]
    return [f"{WARNING}{document.name}: {doubt}" for doubt in doubts]


def _swapped_parts(
    rows: Sequence[tuple[int, list[str]]], codes: tuple[str, ...]
) -> Iterator[tuple[int, int]]:
    """The first and last line of each stretch of rows that has the two languages reversed."""

    def is_swapped(part: Sequence[tuple[int, list[str]]]) -> bool:
        few = Evidence(texts for _, texts in identify.sample(part, _PART_ROWS))
        return 2 * len(few.rows) >= _PART_ROWS and few.favour(codes[::-1], codes)

    parts = batched(rows, max(_PART_ROWS, len(rows) // _PARTS), strict=False)
    for swapped, run in groupby(parts, is_swapped):
        if swapped:
            lines = [line for part in run for line, _ in part]
            yield lines[0], lines[-1]


def _advice(document: Document, codes: dict[str, str], wanted: tuple[str, ...]) -> str:
    """The settings that fit the text, where `codes` maps each column's code to the right one."""
    right = list(codes.values())
    if right[0] == right[1]:
        advice = "Give a file with both languages, or skip a column with null in corpus.columns"
    else:
        advice = f"To read it, {document.how_to_relabel(codes, wanted)}"
        new = [code for code in right if not closest(code, wanted)]
        for key, code in zip(("source_lang", "target_lang"), wanted, strict=False):
            if new and not closest(code, right):
                advice += f", and set corpus.{key}={new.pop(0)}"
    return f"{advice}. If the languages are right as they are, set corpus.check_languages=false"


def escaped_columns(
    document: Document, sample: Sequence[dict[str, str]], wanted: tuple[str, ...], tally: Tally
) -> set[str]:
    """The codes of the columns to unescape. Those, and tokenised ones, get a note."""
    escaped = set()
    for code in dict.fromkeys(chain.from_iterable(sample)):
        texts = [row[code] for row in sample if code in row] if closest(code, wanted) else []
        if is_escaped(texts):
            fate = "is read unescaped" if document.source.unescape else "is kept so"
            tally.notes.append(f"{document.name}: {code} is escaped (&amp;, &apos;), and {fate}")
            escaped |= {code} if document.source.unescape else set()
        if is_tokenised(identify.sample(texts)):
            tally.notes.append(f"{document.name}: {code} is tokenised, and is kept so")
    return escaped
