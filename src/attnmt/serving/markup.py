"""`format=html`: translate the text between the tags, and keep the rest to the letter."""

import html
import re
from collections.abc import Iterator

# Every branch also ends at the end of the input, so unclosed markup is not scanned twice.
_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(script|style|code|pre)(?=[\s>]).*?(?:</\1\s*>|\Z)
      | <[a-z/!?](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+(?:>|\Z)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


class Markup:
    """`texts` are the stretches of text in a piece of HTML, unescaped."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._spans: list[tuple[int, int]] = []
        edges = [0, *(edge for tag in _MARKUP.finditer(source) for edge in tag.span()), len(source)]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            stretch = source[start:end]
            if stretch.strip():
                self._spans.append((end - len(stretch.lstrip()), start + len(stretch.rstrip())))
        # In HTML a line break is only a space: it must not cut a sentence in two.
        self.texts = [html.unescape(" ".join(source[a:b].split())) for a, b in self._spans]

    def fill(self, translations: Iterator[str]) -> str:
        """The HTML again, with the next of `translations`, escaped, in place of each text."""
        pieces, done = [], 0
        for start, end in self._spans:
            pieces += [self._source[done:start], html.escape(next(translations), quote=False)]
            done = end
        return "".join(pieces) + self._source[done:]
