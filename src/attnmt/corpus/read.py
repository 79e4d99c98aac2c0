"""The one way from a user's files, in any format, to sentence pairs."""

import re
import sys
import unicodedata
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from pathlib import Path

from attnmt.common.languages import closest
from attnmt.common.pairs import Direction, Pair
from attnmt.corpus.config import CorpusConfig
from attnmt.corpus.documents import Document, find_documents
from attnmt.corpus.file_checks import check_languages, escaped_columns
from attnmt.corpus.preprocessed import unescape
from attnmt.corpus.published import manythings_language
from attnmt.corpus.source import Source
from attnmt.corpus.tally import WARNING, Skip, Tally
from attnmt.errors import UserError

SAMPLE_ROWS = 20_000  # at the start of a file, by which its languages and escapes are judged
_BREAKS = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+")


def read_corpus(
    paths: Sequence[str | Path],
    columns: Sequence[str | None],
    encoding: str,
    directions: Sequence[Direction],
    longest: int = sys.maxsize,
) -> list[Pair]:
    """The pairs in local files, for a command. What was skipped is told on standard error.

    `columns` are the languages of a table without a header. A pair with a side of more than
    `longest` characters is skipped.
    """
    settings = {"source": list(map(str, paths)), "columns": list(columns), "encoding": encoding}
    sources = CorpusConfig.parse(settings, "options").sources("train")
    tally, pairs = Tally(), []
    for name, line, pair in read_sources(sources, directions, tally):
        if max(len(pair.source), len(pair.target)) > longest:
            tally.pairs -= 1
            tally.skip(name, line, "too long", pair[:2])
        else:
            pairs.append(pair)
    print(tally.summary(), file=sys.stderr)
    return pairs


def read_sources(
    sources: Sequence[Source],
    directions: Sequence[Direction],
    tally: Tally,
    locate: Callable[[str], Path] = Path,
) -> Iterator[tuple[str, int, Pair]]:
    """(file, line, pair) for each row and each of the `directions` that the row has.

    A file whose text contradicts its languages is refused, and escaped text is unescaped.
    """
    wanted = tuple(dict.fromkeys(code for direction in directions for code in direction))
    documents = find_documents(sources, wanted, locate)
    for _, group in groupby(documents, lambda document: document.folder or id(document)):
        # One file of a folder may be untranslated, or in another language.
        together, before = list(group), tally.pairs
        others: tuple[str, ...] = ()
        for document in together:
            name = document.name
            if (named := manythings_language(name)) and not closest(named, wanted):
                tally.notes.append(f"{WARNING}{name} is named for {named}, but not read as it")
            others = (
                yield from _read_document(document, tuple(directions), wanted, tally)
            ) or others
        if folder := together[0].folder:
            tally.notes.append(f"{folder}: read {len(together):,} file{'s' * (len(together) > 1)}")
        if tally.pairs == before:
            arrows = " or ".join(f"{source}-{target}" for source, target in directions)
            hint = (
                f"Its languages are taken to be {', '.join(others)}: "
                "check corpus.columns, corpus.source_lang and corpus.target_lang"
            )
            details = [hint] if others else tally.reasons(name)
            raise UserError("\n".join([f"{folder or name} holds no {arrows} pairs.", *details]))


def _read_document(
    document: Document, directions: tuple[Direction, ...], wanted: tuple[str, ...], tally: Tally
) -> Generator[tuple[str, int, Pair], None, tuple[str, ...]]:
    """Yield the document's pairs, and return the languages of its rows that serve no direction."""
    name = document.name
    others: tuple[str, ...] = ()
    rows = document.rows(wanted, tally)
    start = list(islice(rows, SAMPLE_ROWS))
    numbered = [(line, row) for line, row in start if isinstance(row, dict)]
    sample = [row for _, row in numbered]
    if document.source.check_languages:
        for codes in _columns_in_use(sample, directions):
            if not document.folder or _served(codes, directions):
                tally.notes += check_languages(document, numbered, codes, wanted)
    escaped = escaped_columns(document, sample, wanted, tally)
    for line, row in chain(start, rows):
        if not isinstance(row, dict):
            tally.skip(name, line, *(row if isinstance(row, Skip) else Skip(row)))
            continue
        for key in escaped.intersection(row):
            row[key] = unescape(row[key])
        served = _served(tuple(row), directions)
        if not served:
            others = max(others, tuple(row), key=len)
            tally.skip(name, line, "language missing", list(row.values()))
        for source_key, target_key, source_lang, target_lang in served:
            source, target = one_line(row[source_key]), one_line(row[target_key])
            if source and target:
                tally.pairs += 1
                yield name, line, Pair(source, target, source_lang, target_lang)
            else:
                reason = "empty side" if source or target else "empty row"
                tally.skip(name, line, reason, (source, target))
    return others


def _columns_in_use(
    sample: Sequence[dict[str, str]], directions: tuple[Direction, ...]
) -> Sequence[tuple[str, ...]]:
    """Each two codes of the file that serve a direction, in the file's order."""
    layouts = dict.fromkeys(map(tuple, sample))
    used = dict.fromkeys(
        tuple(key for key in keys if key in served[:2])
        for keys in layouts
        for served in _served(keys, directions)
    )
    # If none do, the text of two columns may still tell which setting is at fault.
    return list(used) or [keys for keys in layouts if len(keys) == 2][:1]


@lru_cache(maxsize=1024)
def _served(keys: tuple[str, ...], directions: tuple[Direction, ...]) -> list[tuple[str, ...]]:
    """The directions that a row with these languages has, after the row's own two codes."""
    served: list[tuple[str, ...]] = []
    for source, target in directions:
        source_key, target_key = closest(source, keys), closest(target, keys)
        if source_key and target_key and source_key != target_key:
            served.append((source_key, target_key, source, target))
    return served


def one_line(text: str) -> str:
    """Without outer spaces, tabs or line breaks, and with its accents composed."""
    text = text.strip()
    return unicodedata.normalize("NFC", text if text.isprintable() else _BREAKS.sub(" ", text))
