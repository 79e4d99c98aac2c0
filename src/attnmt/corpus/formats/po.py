"""gettext's PO files as a corpus: each message and its translation."""

from collections.abc import Iterator
from dataclasses import replace

from attnmt.corpus.files import File
from attnmt.corpus.formats.hints import Hints
from attnmt.corpus.tally import Row, Skip


def read_po(file: File, hints: Hints) -> Iterator[Row]:
    """A singular is paired with the form for 1, and a plural with the form for 2."""
    from attnmt.fileformats.po import declared_encoding, parse_po, plural_forms

    file.check_fits_in_memory()
    head = file.head()
    if b"\0" not in head:
        file = replace(file, encoding=declared_encoding(head, file.encoding))
    po = parse_po(file.lines(), file.name)
    languages = hints.both_languages(po.language("X-Source-Language"), po.language())
    if not po.language():
        hints.notes.append(f"{file.name} names no language: read as {' to '.join(languages)}")
    forms = plural_forms(po.field("Plural-Forms")) or [{1}, {2}]
    one, two = (next((at for at, x in enumerate(forms) if n in x), 0) for n in (1, 2))
    for entry in po.entries:
        # A language with one form for both translates the plural.
        sources = dict(zip((one, two), entry.sources, strict=False))
        for form, source in sources.items() if len(entry.sources) > 1 else [(0, entry.sources[0])]:
            texts = source, entry.targets[form]
            if entry.is_obsolete:
                yield entry.line, Skip("obsolete", texts)
            elif not texts[1].strip():
                yield entry.line, Skip("untranslated", texts[:1])
            elif "fuzzy" in entry.flags:
                yield entry.line, Skip("fuzzy", texts)
            else:
                yield entry.line, dict(zip(languages, texts, strict=True))
