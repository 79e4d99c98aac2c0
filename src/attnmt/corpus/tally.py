"""The account of a reading: every row that was left out, with its reason, line and text."""

import csv
import os
import re
import weakref
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple


class Skip(NamedTuple):
    """Why a row has no sentences to read, and what it holds instead."""

    reason: str
    texts: Sequence[str] = ()


# What every format's reader yields: a line number, then the sentences by language code, or else
# why the row has none: a Skip, or just its reason.
Row = tuple[int, dict[str, str] | Skip | str]

WARNING = "warning: "  # starts a note that calls for a look

_LINES_SHOWN = 8
_CHARACTERS_KEPT = 200  # of each text in a skipped row
_BYTES_IN_MEMORY = 1 << 24  # of all those texts
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Tally:
    """`skipped` has the lines, by file and reason. Their texts, if many, go to disk in `folder`."""

    def __init__(self, folder: Path | None = None) -> None:
        self.pairs = 0
        self.notes: list[str] = []
        self.skipped: defaultdict[tuple[str, str], array[int]] = defaultdict(lambda: array("q"))
        self._offsets: defaultdict[tuple[str, str], array[int]] = defaultdict(lambda: array("q"))
        self._texts = SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115
        weakref.finalize(self, self._texts.close)

    def skip(self, file: str, line: int, reason: str, texts: Sequence[str] = ()) -> None:
        self.skipped[file, reason].append(line)
        self._offsets[file, reason].append(self._texts.seek(0, os.SEEK_END))
        self._texts.write(f"{excerpt(texts)}\n".encode())

    def rows(self, file: str, reason: str) -> Iterator[tuple[int, str]]:
        """Each line that was skipped for this reason, and an excerpt of it."""
        lines, offsets = self.skipped[file, reason], self._offsets[file, reason]
        for line, offset in zip(lines, offsets, strict=True):
            self._texts.seek(offset)
            yield line, self._texts.readline()[:-1].decode()

    def counts(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for (_, reason), lines in self.skipped.items():
            counts[reason.replace(" ", "_")] += len(lines)
        return dict(sorted(counts.items()))

    def reasons(self, only: str | None = None) -> list[str]:
        """One line of text for each file, or `only` one file, and reason."""
        texts = []
        for (file, reason), lines in self.skipped.items():
            if only in (None, file):
                shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
                more = ", ..." if len(lines) > _LINES_SHOWN else ""
                where = f"line{'s' * (len(lines) > 1)} {shown}{more}"
                texts.append(f"{file}: skipped {len(lines):,}, {reason}: {where}")
        return texts

    def summary(self) -> str:
        total = f"{self.pairs:,} pairs read, {sum(self.counts().values()):,} skipped"
        return "\n".join([*self.notes, *self.reasons(), total])

    def write(self, path: Path, *others: Tally) -> None:
        """Write the skipped rows as a table, and those of the `others` after them."""
        with path.open("w", encoding="utf-8", newline="") as stream:
            table = csv.writer(stream, delimiter="\t", lineterminator="\n")
            table.writerow(["reason", "line", "file", "text"])
            for tally in (self, *others):
                for file, reason in tally.skipped:
                    name = _no_formula(file, "./")
                    for line, text in tally.rows(file, reason):
                        table.writerow([reason, line, name, _no_formula(text, "'")])


def excerpt(texts: Sequence[str]) -> str:
    """The start of each text on one printable line, with ||| between them as aligners have it."""
    starts = (text[:_CHARACTERS_KEPT] + "…" * (len(text) > _CHARACTERS_KEPT) for text in texts)
    line = " ".join(" ||| ".join(starts).split()) if any(map(str.strip, texts)) else ""
    return _CONTROL.sub("\ufffd", line)


def _no_formula(text: str, prefix: str) -> str:
    """A cell that a spreadsheet will not take for a formula."""
    return prefix + text if text.startswith(("=", "+", "-", "@")) else text
