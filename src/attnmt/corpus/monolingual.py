"""Reads and cleans `corpus.monolingual`: text in the target language, to be back-translated."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import regex

from attnmt.common.folding import sentence_hashes
from attnmt.common.languages import language_name
from attnmt.common.pairs import Pair
from attnmt.corpus import identify, split
from attnmt.corpus.config import CleanConfig, CorpusConfig
from attnmt.corpus.documents import Document, files_at
from attnmt.corpus.file_checks import escaped_columns
from attnmt.corpus.files import File, check_rows
from attnmt.corpus.formats import find_reader
from attnmt.corpus.frames import Selection, to_chunks, with_hashes
from attnmt.corpus.gather import copy_of
from attnmt.corpus.overlap import overlapping, sentence_keys
from attnmt.corpus.paragraphs import sentences
from attnmt.corpus.preprocessed import unescape
from attnmt.corpus.read import SAMPLE_ROWS, one_line
from attnmt.corpus.source import Source
from attnmt.corpus.spool import Spool
from attnmt.corpus.tally import Tally
from attnmt.errors import UserError

# With `clean.max_monolingual` null: so many sentences for each training pair, within these bounds.
_PER_PAIR, _BOUNDS = 10, (50_000, 2_000_000)
_QUOTE_OR_COLON = regex.compile(r"[:：]|(?<!\w)\p{Quotation_Mark}|\p{Quotation_Mark}(?!\w)|[「」]")
_LEAST_QUOTED_BYTES = 10


def clean_monolingual(
    corpus: CorpusConfig,
    config: CleanConfig,
    raw: Path,
    train: list[Selection],
    held_out: dict[str, list[pd.DataFrame]],
    tally: Tally,
) -> Selection:
    """The sentences to back-translate, as the targets of pairs that have no source yet.

    `held_out` has the `sentence_keys` of dev and of test. `tally` gets what is left out.
    """
    text, rows = Spool(raw.parent), _read(corpus, config, raw, tally)
    for chunk in to_chunks(rows, corpus.directions):
        text.append(with_hashes(chunk))
    if not len(text):
        raise UserError(f"corpus.monolingual holds no sentences.\n{tally.summary()}")

    hashes, code = text.column("target_hash"), corpus.target_lang
    targets = (chunk["target"] for pairs in train for chunk in pairs.chunks("target"))
    trained = [sentence_hashes(texts.tolist()) for texts in targets]
    faults = {
        "duplicate": split.repeated(hashes),
        "too long": text.column("target_characters") > config.max_characters,
        "in the training pairs": np.isin(hashes, np.concatenate(trained)),
    }
    keys = Spool(raw.parent)
    for chunk in text.chunks():
        keys.append(pd.concat([sentence_keys(chunk, sides=["target"]), _quoted_keys(chunk)]))
    for name, others in held_out.items():
        faults[f"overlaps {name}"] = found = np.zeros(len(text), bool)
        found[overlapping(keys.chunks(), others)] = True
    sample = np.isin(np.arange(len(text)), identify.sample(np.arange(len(text))))
    texts = [each for (each,) in Selection(text, sample).rows("target")]
    if config.drop_wrong_language and identify.recognises(texts, code):
        chunks = (chunk["target"].tolist() for chunk in text.chunks("target"))
        found = np.concatenate([identify.foreign_sentences(chunk, code) for chunk in chunks])
        faults["wrong language"] = found

    keep = np.ones(len(text), bool)
    for reason, faulty in faults.items():
        for file, line, sentence in Selection(text, keep & faulty).rows("file", "line", "target"):
            tally.skip(file, line, reason, [sentence])
        keep &= ~faulty
    if not keep.any():
        raise UserError("\n".join(["no sentence of corpus.monolingual is left.", *tally.reasons()]))
    most = config.max_monolingual or int(np.clip(_PER_PAIR * sum(map(len, train)), *_BOUNDS))
    keep[keep] = split.sample(int(keep.sum()), most, config.seed)
    return Selection(text, keep)


def _quoted_keys(chunk: pd.DataFrame) -> pd.DataFrame:
    """Like `sentence_keys`, for what prose quotes or puts after a colon."""
    found = [
        (row, part)
        for row, text in zip(chunk.index, chunk["target"].tolist(), strict=True)
        if len(parts := _QUOTE_OR_COLON.split(text)) > 1
        for part in parts
        if len(part.encode()) >= _LEAST_QUOTED_BYTES
    ]
    rows = np.array([row for row, _ in found], np.int32)
    return pd.DataFrame({"row": rows, "key": sentence_hashes(part for _, part in found)})


def _read(
    corpus: CorpusConfig, config: CleanConfig, raw: Path, tally: Tally
) -> Iterator[tuple[str, int, Pair]]:
    """(file, line, pair) for each line, or for each sentence of one that is too long."""
    for source in corpus.sources("monolingual"):
        [place] = source.places
        for file in files_at(place, source, lambda place: copy_of(raw, place)):
            for line, text in _lines(file, source, corpus, tally):
                long = len(text) > config.max_characters
                for sentence in sentences(text, corpus.target_lang) if long else [text]:
                    tally.pairs += 1
                    check_rows("corpus.monolingual", tally.pairs)
                    if any(map(str.isalpha, sentence)):
                        yield file.name, line, Pair("", sentence, *corpus.directions[0])
                    else:
                        tally.skip(file.name, line, "no letters", [sentence])


def _lines(
    file: File, source: Source, corpus: CorpusConfig, tally: Tally
) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, once the file is known to be plain text in the language."""
    wanted = "give plain text in the target language, a sentence or a paragraph a line"
    if file.format or find_reader(file):
        what = file.format.what if file.format else "a file of pairs"
        raise UserError(f"corpus.monolingual: {file.name} is {what}: {wanted}")
    lines = ((number, x.strip()) for number, x in enumerate(file.lines(), 1) if x.strip())
    start, code = list(islice(lines, SAMPLE_ROWS)), corpus.target_lang
    texts = [text for _, text in start]
    if 2 * sum("\t" in text for text in texts) > len(texts):
        raise UserError(f"corpus.monolingual: {file.name} has columns: {wanted}")
    # The identifier takes a language that it does not know for any other, but not for the source's.
    found = identify.other_language(texts, code)
    if not identify.knows(code) and identify.knows(corpus.source_lang):
        shares = identify.language_shares(texts)
        found = corpus.source_lang if identify.share(shares, corpus.source_lang) > 0.8 else None
    if found and source.check_languages:
        raise UserError(
            f"corpus.monolingual: {file.name} is in {language_name(found)}, and must be in the "
            f"target language, {language_name(code)}. If it is, set corpus.check_languages=false"
        )
    rows = [{code: text} for text in texts]
    escaped = escaped_columns(Document({"": file}, source), rows, (code,), tally)
    for number, text in chain(start, lines):
        for cell in filter(str.strip, text.split("\t")):  # As after a verse's number.
            yield number, one_line(unescape(cell) if escaped else cell)
