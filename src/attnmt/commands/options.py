"""Options that several commands take in the same form."""

import argparse
from pathlib import Path
from typing import Any

from attnmt import paths
from attnmt.decoding.accelerators import DEVICES


def add_settings(parser: argparse.ArgumentParser, where: str) -> None:
    parser.add_argument(
        "-S",
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"change one value {where}, such as train.steps=500; may be repeated",
    )


def add_columns(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--columns", type=_columns, metavar="en,es", help=f"{meaning}; _ skips a column"
    )


def add_data(parser: argparse.ArgumentParser, default: str) -> None:
    """The sets to score on, and how to read and score them."""
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        action="append",
        metavar="FILE",
        help="a corpus, or parallel files; repeat the option for more sets, each scored by itself "
        f"(default: {default})",
    )
    add_columns(parser, "the languages of a table without a header (default: corpus.columns)")
    parser.add_argument("--encoding", default="utf-8", help="of --data (default: %(default)s)")
    parser.add_argument("--member", metavar="NAME", help="the file to read in a zip archive")
    parser.add_argument(
        "--tokenizer",
        metavar="NAME",
        help="for BLEU: 13a, intl, zh, char or none (default: evaluate.tokenizer)",
    )


def _columns(text: str) -> list[str | None]:
    codes = text.strip("[]").replace(",", " ").split()
    return [None if code in ("_", "null") else code for code in codes]


class _Once(argparse.Action):
    """Refuses an option that is repeated, of which argparse would keep the last in silence."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: Any, *_: Any
    ) -> None:
        if getattr(namespace, self.dest) is not self.default:
            parser.error(f"give {self.option_strings[0]} only once")
        setattr(namespace, self.dest, value)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        action=_Once,
        default=str(paths.MODEL),
        metavar="REF",
        help="a folder, @champion, a version or a models:/ URI (default: %(default)s)",
    )
    parser.add_argument(
        "--to", metavar="LANG", help="the target language, if the model has several"
    )
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument(
        "--exact", action="store_true", default=None, help="float32 and no pruning: slower"
    )
    parser.add_argument("--encoding", default="utf-8", help="of the input (default: %(default)s)")
