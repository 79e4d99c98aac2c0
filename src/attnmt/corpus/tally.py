"""The account of a reading: every row that was left out, with its reason and line."""

import csv
from collections import Counter, defaultdict
from pathlib import Path

# What every format's reader yields: a line number, then the sentences by language code, or else
# the reason why the row has none.
Row = tuple[int, dict[str, str] | str]

_LINES_SHOWN = 8


class Tally:
    def __init__(self) -> None:
        self.pairs = 0
        self.notes: list[str] = []
        self.skipped: defaultdict[tuple[str, str], list[int]] = defaultdict(list)

    def skip(self, file: str, line: int, reason: str) -> None:
        self.skipped[file, reason].append(line)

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

    def write(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as stream:
            table = csv.writer(stream, delimiter="\t", lineterminator="\n")
            table.writerow(["reason", "line", "file"])
            for (file, reason), lines in self.skipped.items():
                # A spreadsheet would take such a name for a formula.
                name = f"./{file}" if file.startswith(("=", "+", "-", "@")) else file
                table.writerows((reason, line, name) for line in lines)
