"""A set in the user's files, and a file of translations that goes with it line for line."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from attnmt.common.pairs import Directions, Pair
from attnmt.corpus.files import File
from attnmt.corpus.read import read_sources
from attnmt.corpus.source import Source
from attnmt.corpus.tally import Tally
from attnmt.errors import UserError
from attnmt.evaluation.metrics import chrf_counts
from attnmt.evaluation.sentences import one_reference


@dataclass(frozen=True)
class SetFile:
    """`places` has the file and line of each pair, and `tally` those of the rows without one."""

    pairs: list[Pair]
    places: list[tuple[str, int]]
    tally: Tally

    def translations(self, path: Path, encoding: str = "utf-8") -> list[str]:
        """A translation for each pair, from a file with a line for each pair or for each row.

        A tool that was given the whole source file has answered its skipped rows too.
        """
        if len({pair[2:] for pair in self.pairs}) > 1:
            raise UserError(f"{path} can hold one direction only: name it with --from and --to")
        file = File(str(path), path, encoding)
        file.check()
        # References are read with their accents composed, so these must be too.
        lines = [unicodedata.normalize("NFC", line.strip()) for line in file.lines()]
        layouts = [self._rows(*left_out) for left_out in ([], ["header"], ["header", "empty row"])]
        fitting = {
            self._pick(lines, rows)
            for rows in [*layouts, self.places]
            if len(lines) >= len(rows) and not any(lines[len(rows) :])
        }
        if not fitting:
            raise UserError(
                f"{path} has {len(lines):,} lines, and the set {len(self.pairs):,} pairs. "
                "Give one translation a line, in the set's order"
            )
        if len(fitting) == 1:
            return list(fitting.pop())
        # A blank last line may be an empty translation or nothing. Misread, the rest scores badly.
        sentences = one_reference(self.pairs)
        return list(max(sorted(fitting), key=lambda each: chrf_counts(each, sentences).score()))

    def _rows(self, *left_out: str) -> list[tuple[str, int]]:
        """The place of every row in order, but for those skipped for these reasons."""
        skipped = [
            (file, line)
            for (file, reason), lines in self.tally.skipped.items()
            for line in lines
            if reason not in left_out
        ]
        files = list(dict.fromkeys(file for file, _ in [*self.places, *skipped]))
        return sorted([*self.places, *skipped], key=lambda place: (files.index(place[0]), place[1]))

    def _pick(self, lines: list[str], rows: list[tuple[str, int]]) -> tuple[str, ...]:
        paired = set(self.places)
        return tuple(line for line, at in zip(lines, rows, strict=False) if at in paired)


def read_set(sources: Sequence[Source], directions: Directions) -> SetFile:
    tally = Tally()
    rows = list(read_sources(sources, directions, tally))
    return SetFile([row[2] for row in rows], [row[:2] for row in rows], tally)
