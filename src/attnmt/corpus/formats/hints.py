"""What a reader is told of a file's languages, and what it tells of how it went by that."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from attnmt.common.languages import closest


@dataclass
class Hints:
    """`columns` are the languages to assume if the file names none, and `wanted` those in use.

    The reader adds `notes` for the user, and to `assumed` each code taken from `columns`.
    """

    columns: Sequence[str | None]
    wanted: tuple[str, ...]
    notes: list[str] = field(default_factory=list)
    assumed: set[str] = field(default_factory=set)

    def both_languages(self, source: str | None, target: str | None) -> tuple[str, str]:
        """A bilingual file's languages. One that it omits is the first left in `columns`."""
        if source and target:
            return source, target
        known = [code for code in (source, target) if code]
        others = (code for code in self.columns if code and not closest(code, known))
        source, target = source or next(others, "und"), target or next(others, "und")
        self.assumed |= {source, target}.difference(known)
        return source, target
