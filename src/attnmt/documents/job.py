"""One file to translate: its bytes, its languages, and the way to the translator."""

import codecs
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from attnmt.common.languages import closest
from attnmt.common.pairs import Direction
from attnmt.documents.paragraph import Paragraph
from attnmt.errors import UserError
from attnmt.inference.parts import MAX_CHARACTERS, Format

type TranslateBatch = Callable[[list[str], Format], list[str]]

# Of a file's text that is in one call to the translator, which bounds the memory that it takes.
_BATCH_CHARACTERS = 1 << 20
_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class Text(NamedTuple):
    """A file's text with every line ending as a line feed, and how the file was written."""

    content: str
    encoding: str
    newline: str
    has_bom: bool

    def encode(self, content: str, encoding: str = "utf-8", errors: str = "strict") -> bytes:
        """New content, with this file's line endings and byte-order mark."""
        bom = "\ufeff" * (self.has_bom and encoding == "utf-8")
        return (bom + content.replace("\n", self.newline)).encode(encoding, errors)


@dataclass(frozen=True)
class Job:
    """`directions` all have one target. `encoding` is for a text file that declares none."""

    data: bytes
    name: str
    translate_batch: TranslateBatch
    directions: Sequence[Direction]
    encoding: str = "utf-8"

    @property
    def sources(self) -> list[str]:
        return [source for source, _ in self.directions]

    @property
    def target(self) -> str:
        return self.directions[0][1]

    def error(self, place: str, fault: str) -> UserError:
        return UserError(f"{self.name}, {place}: {fault}")

    def text(self, declared: str | None = None) -> Text:
        """The file as text. A byte-order mark outranks the encoding that the file has declared."""
        by_bom = next((name for bom, name in _BOMS.items() if self.data.startswith(bom)), None)
        encoding = by_bom or declared or self.encoding
        try:
            content, is_text = self.data.decode(encoding), True
        except LookupError:
            raise UserError(f"unknown encoding: {encoding}") from None
        except UnicodeError as error:
            start = getattr(error, "start", 0)
            content, is_text = self.data[:start].decode(encoding, "replace"), False
        if not is_text or "\0" in content:
            line = content.partition("\0")[0].count("\n") + 1
            remedy = "correct what it declares" if declared else "name its encoding with --encoding"
            raise self.error(f"line {line}", f"not {encoding} text: save it as UTF-8, or {remedy}")
        newline = re.search(r"\r?\n", content) or re.search(r"\r", content)
        content = re.sub(r"\r+\n|\r", "\n", content.removeprefix("\ufeff"))
        name = codecs.lookup(encoding).name.removesuffix("-sig")
        return Text(content, name, newline[0] if newline else "\n", bool(by_bom))

    def check_languages(self, source: str | None, target: str | None, place: str) -> None:
        """Refuse a bilingual file that says that it is for other languages than the model's."""
        for own, side, ours in ((source, "from", self.sources), (target, "into", [self.target])):
            if own and not closest(own, ours):
                raise self.error(
                    place,
                    f"the file is for translation {side} {own}, and the model translates {side} "
                    f"{' or '.join(ours)}. Use another model, or correct the file's language",
                )

    def translate(self, paragraphs: Iterable[Paragraph], format: Format = "fragment") -> None:
        """Fill in each paragraph's translation. Paragraphs that are alike are translated once."""
        waiting: dict[str, list[Callable[[str], None]]] = {}
        for paragraph in paragraphs:
            if paragraph.has_text:
                text, accept = paragraph.encode()
                if len(text) > MAX_CHARACTERS:
                    limit = f"{MAX_CHARACTERS:,} characters, the limit"
                    raise self.error(paragraph.place, f"a paragraph of more than {limit}")
                waiting.setdefault(text, []).append(accept)
        batches: dict[int, list[str]] = {}
        size = 0
        for text in waiting:
            batches.setdefault(size // _BATCH_CHARACTERS, []).append(text)
            size += len(text)
        for texts in batches.values():
            for text, translation in zip(texts, self.translate_batch(texts, format), strict=True):
                for accept in waiting[text]:
                    accept(translation)
