"""Regular expressions with Unicode's properties, compiled when they are first used."""

from typing import Any

import regex


class Pattern:
    """Stands for `regex.compile(source, flags)`.

    Compiling every pattern on import would add a tenth to the time of translating one line.
    """

    def __init__(self, source: str, flags: int = 0) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        """Keep what is looked up, so that later calls come straight to the compiled pattern."""
        setattr(self, name, found := getattr(regex.compile(self._source, self._flags), name))
        return found
