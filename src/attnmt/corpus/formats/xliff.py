"""XLIFF 1.x and 2.x as a corpus: each segment's source and target."""

from collections.abc import Iterator
from functools import cache

from attnmt.corpus.files import File
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.formats.inline import plain_text
from attnmt.corpus.tally import Row, Skip
from attnmt.fileformats.xliff import CODES, segments


def read_xliff(file: File, hints: Hints) -> Iterator[Row]:
    @cache
    def languages(source: str | None, target: str | None) -> tuple[str, str]:
        found = hints.both_languages(source, target)
        if not (source and target):
            hints.notes.append(f"{file.name} omits a language: read as {' to '.join(found)}")
        return found

    with file.open() as stream:
        for segment in segments(stream, file.name):
            state = segment.state if segment.is_translatable else "not to be translated"
            sides = [side for side in (segment.source, segment.target) if side is not None]
            texts = [" ".join(plain_text(file, side, CODES).split()) for side in sides]
            if state == "translated":
                codes = languages(*segment.languages)
                yield segment.parent.sourceline, dict(zip(codes, texts, strict=True))
            else:
                yield segment.parent.sourceline, Skip(state, texts)
