"""Recognises text that another tool has escaped or tokenised, as the Moses scripts do."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from attnmt.common.languages import bleu_tokenizer

# XML's five entities by name or number, and the bars and brackets that Moses escapes too.
_ENTITY = re.compile(
    r"&(?:amp|apos|quot|lt|gt|#0*(?:34|38|39|60|62|91|93|124)|#[xX]0*(?:2[267]|3[cCeE]));"
)
_SPACED_MARK = re.compile(r"(?<=\S) [.,](?!\S)")
_ATTACHED_MARK = re.compile(r"(?<=[^\s.])[.,](?!\S)")
_MIN_MARKS = 3


def is_escaped(texts: Iterable[str]) -> bool:
    """Whether the texts write `&apos;`, `&quot;` and the like in place of the characters.

    Text that is about HTML, or that holds tags, has entities too, but more of the characters.
    """
    text = "\n".join(texts)
    entities = Counter(_ENTITY.findall(text))
    if not entities:
        return False
    rest = _ENTITY.sub("", text)
    return entities.total() > sum(map(rest.count, set(map(html.unescape, entities))))


def unescape(text: str) -> str:
    """The text with the characters in place of the entities that `is_escaped` looks for."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def is_tokenised(texts: Iterable[str]) -> bool:
    """Whether full stops and commas stand apart from their words, as in `yes , it is .`"""
    text = "\n".join(texts)
    spaced = len(_SPACED_MARK.findall(text))
    return spaced >= _MIN_MARKS and spaced > 4 * len(_ATTACHED_MARK.findall(text))


def fitting_tokenizer(references: Sequence[str], language: str) -> str:
    """The language's tokenizer for BLEU, or `none` where it would split tokenised words again."""
    tokenizer = bleu_tokenizer(language)
    return "none" if tokenizer == "13a" and is_tokenised(references) else tokenizer
