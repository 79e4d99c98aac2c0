"""Times each interface, on one line and in bulk, on short sentences and long ones."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median

from attnmt.decoding.config import DecodeConfig
from attnmt.inference.folder_translator import default_decoding
from attnmt.model.bundle import Bundle
from attnmt.tracking.pyfunc import save_pyfunc
from benchmarks.bench import Bench, read_lines, write_lines
from benchmarks.ours import ATTNMT
from benchmarks.speed import our_model

WAYS = ("CLI, file", "CLI, pipe", "Python", "MLflow model", "attnmt score")


def time_ways(bench: Bench, args: Namespace) -> None:
    """Each way is a whole process. Its time for one line is taken off its time for many."""
    for length, pairs in _inputs(bench, args).items():
        special = args.long_model if length == "long" else None
        model = special.resolve() if special else our_model(bench, args)
        packaged = _as_mlflow_model(bench, model)
        figures = {}
        for way in WAYS:
            lines = ["\t".join(pair) if way == "attnmt score" else pair[0] for pair in pairs]
            one, many = (
                median(_seconds(bench, way, model, packaged, some) for _ in range(repeats))
                for some, repeats in ((lines[:1], args.repeats), (lines, args.long_repeats))
            )
            # With too few lines, noise in the start-up can outweigh them. All the time counts then.
            seconds = many - one if many > one else many
            figures[way] = {"one": one, "rate": len(lines) / seconds}
        words = sum(len(source.split()) for source, _ in pairs) / len(pairs)
        bench.record("ways", length, {"lines": len(pairs), "words": words, "figures": figures})


def _as_mlflow_model(bench: Bench, model: Path) -> Path:
    """The same files that the register stage puts in the registry."""
    folder = bench.work / "mlflow-model"
    shutil.rmtree(folder, ignore_errors=True)
    save_pyfunc(Bundle.open(model), DecodeConfig(**default_decoding(model)), folder)
    return folder


def _inputs(bench: Bench, args: Namespace) -> dict[str, list[tuple[str, str]]]:
    """Shuffled, and repeated only if there are too few. Long ones are three sentences in one."""
    short = list({pair.source: pair.target for pair in bench.splits["train"]}.items())
    Random(1).shuffle(short)
    if args.long:
        # With no translations at hand, `attnmt score` is timed on each line against itself.
        long = [(text, text) for text in (" ".join(each.split()) for each in read_lines(args.long))]
    else:
        threes = [short[start : start + 3] for start in range(0, len(short), 3)]
        long = [(_run_on(three, 0), _run_on(three, 1)) for three in threes]
    return {
        "short": list(islice(cycle(short), args.lines)),
        "long": list(islice(cycle(long), args.long_lines or args.lines)),
    }


def _run_on(pairs: Sequence[tuple[str, str]], side: int) -> str:
    return ", ".join(pair[side].strip("¿¡.?!") for pair in pairs) + "."


def _seconds(bench: Bench, way: str, model: Path, packaged: Path, lines: Sequence[str]) -> float:
    file = write_lines(bench.work / "input.tsv", lines)
    client = [sys.executable, "-m", "benchmarks.client"]
    commands: dict[str, list[str | Path]] = {
        "CLI, file": [ATTNMT, "translate", "--model", model, "--input", file],
        "CLI, pipe": [ATTNMT, "translate", "--model", model],
        "Python": [*client, "python", model, file],
        "MLflow model": [*client, "mlflow", packaged, file],
        "attnmt score": [ATTNMT, "score", "--model", model, file],
    }
    piped = file if way == "CLI, pipe" else None
    return bench.seconds(commands[way], cwd=Path(__file__).parent.parent, piped=piped)
