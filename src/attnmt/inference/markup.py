"""Finds markup, in plain text and in HTML, so that only the text between it is translated."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

# In plain text `<` is often just a sign, so only a short, well-formed tag counts.
_TAG = re.compile(r"</?[A-Za-z][\w:-]*+(?:\s[^<>]{0,200})?/?>")
# Every branch also ends at the end of the input, so unclosed markup is not scanned twice.
_HTML = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(script|style|code|pre)(?=[\s>]).*?(?:</\1\s*>|\Z)
      | <[a-z/!?](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+(?:>|\Z)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


def split_at_tags(text: str, is_html: bool = False) -> list[str]:
    """Stretches of text at the even places, and the markup between them at the odd ones."""
    found = (_HTML if is_html else _TAG).finditer(text)
    edges = [0, *(edge for match in found for edge in match.span()), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


class Html:
    """A piece of HTML. `texts` are its stretches of text, unescaped."""

    def __init__(self, source: str) -> None:
        self._parts = split_at_tags(source, is_html=True)
        self._places = [at for at in range(0, len(self._parts), 2) if self._parts[at].strip()]
        # In HTML a line break is only a space: it must not cut a sentence in two.
        self.texts = [html.unescape(" ".join(self._parts[at].split())) for at in self._places]

    def fill(self, translations: Iterator[str]) -> str:
        """The HTML again, with the next of `translations`, escaped, in place of each text."""
        parts = self._parts.copy()
        for at in self._places:
            translation = html.escape(next(translations), quote=False)
            parts[at] = parts[at].replace(parts[at].strip(), translation, 1)
        return "".join(parts)
