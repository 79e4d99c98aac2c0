"""A set in the user's files, and a file of translations that goes with it line for line."""

import sys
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
from attnmt.evaluation.slips import find_slip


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
            self._paired(rows)
            for rows in [*layouts, self.places]
            if len(lines) >= len(rows) and not any(lines[len(rows) :])
        }
        lengths = f"{path} has {len(lines):,} lines, and the set {len(self.pairs):,} pairs"
        remedy = "Give one translation a line, in the set's order"
        if not fitting:
            raise UserError(f"{lengths}. {remedy}")
        sentences = one_reference(self.pairs)

        def score(numbers: tuple[int, ...]) -> float:
            return chrf_counts([lines[at] for at in numbers], sentences).score()

        # A blank last line may be an empty translation or nothing. Misread, the rest scores badly.
        used = max(sorted(fitting), key=score) if len(fitting) > 1 else fitting.pop()
        outputs = [lines[at] for at in used]
        unused = sorted({at for at, line in enumerate(lines) if line}.difference(used))
        # One line too many looks just like the answer to a header, so only the text can tell.
        if (row := find_slip(outputs, sentences)) is not None:
            slip = f"from about line {used[row] + 1:,}, each translates a neighbour of its own row"
            if used[-1] >= len(used):
                raise UserError(f"{lengths}; and {slip}. {remedy}")
            print(f"warning: of the lines of {path}, {slip}", file=sys.stderr)
        if unused:
            print(
                f"{path}: not scored, as answers to skipped rows: {len(unused):,} of its lines, "
                f"first line {unused[0] + 1:,}",
                file=sys.stderr,
            )
        return outputs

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

    def _paired(self, rows: list[tuple[str, int]]) -> tuple[int, ...]:
        """The positions of those rows that hold a pair."""
        paired = set(self.places)
        return tuple(at for at, place in enumerate(rows) if place in paired)


def read_set(sources: Sequence[Source], directions: Directions) -> SetFile:
    tally = Tally()
    rows = list(read_sources(sources, directions, tally))
    return SetFile([row[2] for row in rows], [row[:2] for row in rows], tally)
