"""attnmt score: the model's score for existing sentence pairs."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from attnmt.commands.options import add_columns, add_model_options
from attnmt.commands.streams import line_batches, write_lines
from attnmt.common.pairs import Directions
from attnmt.documents.files import read
from attnmt.errors import UserError
from attnmt.fileformats.known import HEAD_BYTES, identify

_CORPUS_BATCH = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="a corpus, or lines of source, tab, target"
    )
    add_columns(parser, "read FILE as a corpus in any format, with columns in these languages")
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print each pair behind its score, so that `sort -g` puts the worst first."""
    from attnmt.inference.folder_translator import MAX_SCORED_CHARACTERS
    from attnmt.translator import Translator

    exact = {"exact": True} if args.exact else {}
    translator = Translator(args.model, device=args.device, glossary=None, **exact)
    if args.columns or any(map(_is_corpus, args.files)):
        batches = _corpus_lines(args, translator.directions(args.to), MAX_SCORED_CHARACTERS)
    else:
        batches = _plain_lines(args, MAX_SCORED_CHARACTERS)
    for lines in batches:
        pairs = [line.split("\t") for line in lines if line.strip()]
        scores = iter(translator.score([p[0] for p in pairs], [p[1] for p in pairs], args.to))
        write_lines(f"{next(scores):.4f}\t{line}" if line.strip() else line for line in lines)


def _is_corpus(name: str) -> bool:
    """Whether this is a folder, or a file in a known format and so not plain lines."""
    if not (path := Path(name)).is_file():
        return path.is_dir()
    found = identify(name, head := read(path, HEAD_BYTES))
    return found is not None and not (found.key == "csv" and b"\t" in head)


def _plain_lines(args: argparse.Namespace, longest: int) -> Iterator[list[str]]:
    for file in args.files or ["-"]:
        count = 0
        for lines in line_batches(None if file == "-" else file, args.encoding, longest):
            # Old Macs and some spreadsheets end a row with a carriage return alone.
            lines = [row for line in lines for row in _rows(line)]
            for number, line in enumerate(lines, count + 1):
                if line.strip() and "\t" not in line:
                    raise UserError(
                        f"line {number} is not a source, a tab and a target. "
                        "For any other layout, name the file's languages with --columns"
                    )
            count += len(lines)
            yield lines


def _rows(line: str) -> list[str]:
    rows = line.split("\r")
    return rows if all("\t" in row or not row for row in rows) else [line]


def _corpus_lines(
    args: argparse.Namespace, directions: Directions, longest: int
) -> Iterator[list[str]]:
    from attnmt.corpus.read import read_corpus

    columns = args.columns or directions[0]
    pairs = read_corpus(args.files, columns, args.encoding, directions, longest)
    for start in range(0, len(pairs), _CORPUS_BATCH):
        yield [f"{pair.source}\t{pair.target}" for pair in pairs[start : start + _CORPUS_BATCH]]
