"""The options that `translate` and `score` share."""

import argparse
import sys
from collections.abc import Iterable

from attnmt import paths


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=str(paths.MODEL),
        metavar="REF",
        help="a folder, @champion, a version or a models:/ URI (default: %(default)s)",
    )
    parser.add_argument(
        "--to", metavar="LANG", help="the target language, if the model has several"
    )
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument(
        "--exact", action="store_true", default=None, help="float32 and no pruning: slower"
    )
    parser.add_argument("--encoding", default="utf-8", help="of the input (default: %(default)s)")


def write_lines(lines: Iterable[str]) -> None:
    """In UTF-8 whatever the locale, and at once, since the reader may be waiting."""
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()
