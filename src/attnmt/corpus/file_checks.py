"""What a sample of a file's rows shows of it: its languages, and whether it is escaped."""

from collections.abc import Sequence
from itertools import chain

from attnmt.common.languages import closest
from attnmt.corpus import identify
from attnmt.corpus.documents import Document
from attnmt.corpus.language_check import Evidence
from attnmt.corpus.preprocessed import is_escaped, is_tokenised
from attnmt.corpus.tally import Tally
from attnmt.errors import UserError


class WrongLanguage(UserError):
    """A file's text contradicts the languages that it is read as."""


def check_languages(
    document: Document,
    sample: Sequence[dict[str, str]],
    codes: tuple[str, ...],
    wanted: tuple[str, ...],
) -> None:
    """Refuse the document if the text of these two columns contradicts their `codes`.

    `wanted` starts with the source language and the target language.
    """
    evidence = Evidence([row.get(code, "").strip() for code in codes] for row in sample)
    if fault := evidence.contradiction(*codes):
        advice = _advice(document, dict(zip(codes, fault.codes, strict=True)), wanted)
        raise WrongLanguage(f"{document.name}: {fault.finding}. {advice}")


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
