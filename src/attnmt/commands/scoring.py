"""What `evaluate` and `compare` make of the options that they share."""

import argparse
import sys
from pathlib import Path

from attnmt.common.pairs import Directions
from attnmt.corpus.config import CorpusConfig
from attnmt.corpus.published import manythings_language
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.files import SetFile, read_set
from attnmt.tracking.registry import project_section


def evaluate_config(args: argparse.Namespace) -> EvaluateConfig:
    """The project's `evaluate` section, with --tokenizer."""
    config = project_section(EvaluateConfig, "evaluate")
    changed = {"tokenizer": args.tokenizer or config.tokenizer}
    return EvaluateConfig.parse(config.model_dump() | changed, "options")


def read_data(args: argparse.Namespace, files: list[Path], directions: Directions) -> SetFile:
    """One set, read as the project's corpus is unless the options say otherwise."""
    corpus = project_section(CorpusConfig, "corpus")
    settings = corpus.model_dump(include={"columns", "check_languages"}) | {
        "source": [{"path": str(file), "member": args.member} for file in files],
        "encoding": args.encoding,
    }
    if args.columns:
        settings["columns"] = args.columns
    elif named := manythings_language(str(files[0])):
        settings["columns"] = ["en", named]
    found = read_set(CorpusConfig.parse(settings, "options").sources("train"), directions)
    print(found.tally.summary(), file=sys.stderr)
    return found


def set_name(files: list[Path]) -> str:
    return " + ".join(map(str, files))
