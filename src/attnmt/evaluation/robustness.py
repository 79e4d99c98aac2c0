"""What hurried typing costs: no accents, no full stop, and all lower case or all capitals."""

from collections.abc import Callable, Sequence

import regex

from attnmt.common.folding import untidy
from attnmt.evaluation.metrics import Counts, bleu_counts
from attnmt.evaluation.sentences import Sentence

STYLES: dict[str, Callable[[str], str]] = {
    "lower_case": untidy,
    "capitals": lambda text: untidy(text).upper(),
}

_PUNCTUATION = regex.compile(r"\p{P}+")


def retype(sentences: Sequence[Sentence], style: str) -> list[Sentence]:
    return [each._replace(source=STYLES[style](each.source)) for each in sentences]


def bare_counts(
    outputs: Sequence[str], sentences: Sequence[Sentence], tokenizer: str | None
) -> Counts:
    """BLEU without case and punctuation, since a translation may well mirror its source's."""
    bare = [each._replace(references=list(map(_bare, each.references))) for each in sentences]
    return bleu_counts(list(map(_bare, outputs)), bare, tokenizer)


def _bare(text: str) -> str:
    return _PUNCTUATION.sub("", text.casefold())
