"""JSON Lines, as Hugging Face's translation datasets have it: {"translation": {"en": ...}}."""

import json
import re
from collections.abc import Iterator

from attnmt.corpus.files import File
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.tally import Row, Skip

_SURROGATE = re.compile("[\ud800-\udfff]")


def read_jsonl(file: File, _: Hints) -> Iterator[Row]:
    for number, line in enumerate(file.lines(), 1):
        row = _sentences(line) if line.strip() else "empty row"
        yield number, Skip(row, [line]) if isinstance(row, str) else row


def _sentences(line: str) -> dict[str, str] | str:
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        return "not JSON"
    found = record.get("translation", record) if isinstance(record, dict) else None
    if not isinstance(found, dict):
        return "no translation object"
    sentences = {code: text or "" for code, text in found.items() if isinstance(text, str | None)}
    if "\\u" in line and any(map(_SURROGATE.search, sentences.values())):
        return "half a character"
    return sentences
