"""The `attnmt` command."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from attnmt.common.processes import limit_threads
from attnmt.errors import clean_exit

COMMANDS = {
    "init": "lay out a new project",
    "run": "run the pipeline: download, clean, tokenize, train, export, evaluate, register",
    "corpus": "print a corpus as it is read",
    "translate": "translate arguments, a file or standard input",
    "score": "give the model's score for existing sentence pairs",
    "ui": "open MLflow's UI on this project's store",
    "models": "list the registered versions",
    "evaluate": "score models, or files of translations, on any set",
    "compare": "compare two models on the same sentences",
    "promote": "make a version the champion, if it wins on a dev set and loses on none",
    "rollback": "restore the previous champion",
    "serve": "serve a model over HTTP",
    "study": "compare settings over several seeds, as DVC experiments",
}


def main(argv: Sequence[str] | None = None) -> None:
    """Import only the chosen command's module, then let it parse the rest."""
    parser = argparse.ArgumentParser(
        prog="attnmt",
        description="Train, judge and ship your own attention seq2seq translation model.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    chosen, rest = parser.parse_known_args(argv)

    limit_threads()
    # Searching the imported libraries for garbage, as they load and again at the end, would take a
    # tenth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    with clean_exit():
        command = import_module(f"attnmt.commands.{chosen.command}")
        options = argparse.ArgumentParser(
            prog=f"attnmt {chosen.command}", description=COMMANDS[chosen.command]
        )
        command.add_arguments(options)
        command.run(options.parse_intermixed_args(rest))


def _skip_last_collection() -> None:
    if "torch" not in sys.modules:  # Its extensions would report their objects as leaked.
        gc.freeze()
