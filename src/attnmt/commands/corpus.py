"""`attnmt corpus`: check a file before training on it."""

import argparse
import io
import sys
from collections import deque
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt.commands.options import add_columns

if TYPE_CHECKING:
    from attnmt.corpus.config import CorpusConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a corpus, or parallel files")
    add_columns(
        parser,
        "the languages to print, which are also those of a table without a header "
        "(default: the file's own, else en,es)",
    )
    parser.add_argument("--encoding", default="utf-8", help="default: %(default)s")
    parser.add_argument("--member", metavar="NAME", help="the file to read in a zip archive")
    parser.add_argument("--skipped", type=Path, metavar="OUT", help="list every skipped row here")


def run(args: argparse.Namespace) -> None:
    from attnmt.corpus.config import CorpusConfig
    from attnmt.corpus.file_checks import WrongLanguage
    from attnmt.corpus.published import manythings_language
    from attnmt.corpus.read import read_sources
    from attnmt.corpus.tally import Tally
    from attnmt.errors import UserError

    if args.skipped and args.skipped.resolve() in [Path(file).resolve() for file in args.files]:
        raise UserError(f"--skipped would overwrite the corpus {args.skipped}")
    entries = [{"path": file, "member": args.member} for file in args.files]
    settings = {"source": entries, "encoding": args.encoding}
    if args.columns:
        settings["columns"] = args.columns
    elif named := manythings_language(args.files[0]):
        settings["columns"] = ["en", named]
    config = CorpusConfig.parse(settings, "options")
    first, second, *_ = filter(None, config.columns) if args.columns else _own_languages(config)

    # By default the second language is the source, as in params.yaml: `source,target` needs one.
    directions = [(first, second) if args.columns else (second, first)]
    if not args.columns:
        # Nothing was said of the languages, so a look at the file is not refused over them.
        try:
            next(read_sources(config.sources("train"), directions, Tally()))
        except WrongLanguage as error:
            print(f"warning: {error}", file=sys.stderr)
            config = config.model_copy(update={"check_languages": False})

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    tally = Tally()
    rows = read_sources(config.sources("train"), directions, tally)
    try:
        for _, _, pair in rows:
            texts = pair[:2] if pair.source_lang == first else pair[1::-1]
            sys.stdout.write("\t".join(texts) + "\n")
        sys.stdout.flush()
    except BrokenPipeError:  # As under `| head`, whose user still wants the whole file checked.
        deque(rows, maxlen=0)
    print(f"{tally.summary()}; printed as {first}, {second}", file=sys.stderr)
    if args.skipped:
        tally.write(args.skipped)


def _own_languages(config: CorpusConfig) -> list[str]:
    """The default columns if the first file has them, or else the languages that it names."""
    from attnmt.common.languages import closest, named_language
    from attnmt.corpus.documents import find_documents
    from attnmt.corpus.tally import Tally

    defaults = tuple(filter(None, config.columns))
    document = find_documents(config.sources("train"), defaults)[0]
    rows = [
        row for _, row in islice(document.rows(defaults, Tally()), 100) if isinstance(row, dict)
    ]
    own = [code for code in max(rows, key=len, default={}) if named_language(code)]
    if len(own) < 2 or all(closest(code, own) for code in defaults):
        return list(defaults)
    return own
