"""attnmt score"""

import argparse

from attnmt.commands.model_options import add_model_options, write_lines
from attnmt.errors import UserError
from attnmt.streams import line_batches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        help="lines of source, tab, target, as `attnmt corpus` prints them (default: standard input)",
    )
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print each line behind its score, so that `sort -g` puts the worst pairs first."""
    from attnmt.translator import MAX_SCORED_CHARACTERS, Translator

    translator = Translator(args.model, device=args.device, **{"exact": True} if args.exact else {})
    count = 0
    for lines in line_batches(
        None if args.file == "-" else args.file, args.encoding, MAX_SCORED_CHARACTERS
    ):
        pairs = [line.split("\t") for line in lines if line.strip()]
        for number, line in enumerate(lines, count + 1):
            if line.strip() and "\t" not in line:
                raise UserError(
                    f"line {number} is not a source, a tab and a target. "
                    "For any other layout: attnmt corpus FILE | attnmt score"
                )
        count += len(lines)
        scores = iter(translator.score([p[0] for p in pairs], [p[1] for p in pairs], args.to))
        write_lines(f"{next(scores):.4f}\t{line}" if line.strip() else line for line in lines)
