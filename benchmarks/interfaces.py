"""Times each interface, on one line and in bulk, on short sentences and long ones."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from itertools import batched, cycle, islice
from pathlib import Path
from random import Random
from statistics import median

from attnmt.decoding.config import DecodeConfig
from attnmt.errors import UserError
from attnmt.inference.folder_translator import default_decoding
from attnmt.model.bundle import Bundle
from attnmt.tracking.pyfunc import save_pyfunc
from benchmarks.bench import ROOT, Bench, count_words, write_lines
from benchmarks.ours import ATTNMT
from benchmarks.speed import our_model

WAYS = ("CLI, file", "CLI, pipe", "Python", "MLflow model", "HTTP")
WAYS_WITH_TARGETS = ("attnmt score", "attnmt evaluate")
LONG_WORDS = 20


def time_ways(bench: Bench, args: Namespace) -> None:
    """Time each way as a whole process. Its time for one line is taken off its time for many."""
    model = our_model(bench, args)
    packaged = _as_mlflow_model(bench, model)
    for length, pairs in inputs(bench, args.lines, args.long_lines or args.lines).items():
        figures = {}
        for way in WAYS + WAYS_WITH_TARGETS:
            lines = [pair[0] if way in WAYS else "\t".join(pair) for pair in pairs]
            one, many = (
                median(_seconds(bench, way, model, packaged, some) for _ in range(repeats))
                for some, repeats in ((lines[:1], args.repeats), (lines, args.long_repeats))
            )
            if many <= one:
                raise UserError(f"{way}: {len(lines)} lines are too few to time: raise --lines")
            figures[way] = {"one": one, "rate": len(lines) / (many - one)}
        words = count_words(source for source, _ in pairs) / len(pairs)
        bench.record("ways", length, {"lines": len(pairs), "words": words, "figures": figures})


def _as_mlflow_model(bench: Bench, model: Path) -> Path:
    """The same files that the register stage puts in the registry."""
    folder = bench.work / "mlflow-model"
    shutil.rmtree(folder, ignore_errors=True)
    save_pyfunc(Bundle.open(model), DecodeConfig(**default_decoding(model)), folder)
    return folder


def inputs(bench: Bench, lines: int, long_lines: int) -> dict[str, list[tuple[str, str]]]:
    """Training pairs, shuffled, and repeated only if there are too few.

    Long sentences serve as they are. Short ones are also run together, to about `LONG_WORDS`.
    """
    pairs = list({pair.source: pair.target for pair in bench.splits["train"]}.items())
    Random(1).shuffle(pairs)
    joined = round(LONG_WORDS * len(pairs) / count_words(source for source, _ in pairs))
    if joined <= 1:
        return {"long": list(islice(cycle(pairs), long_lines))}
    long = [(_run_on(some, 0), _run_on(some, 1)) for some in batched(pairs, joined, strict=False)]
    return {
        "short": list(islice(cycle(pairs), lines)),
        "long": list(islice(cycle(long), long_lines)),
    }


def _run_on(pairs: Sequence[tuple[str, str]], side: int) -> str:
    return ", ".join(pair[side].strip("¿¡.?!") for pair in pairs) + "."


def _seconds(bench: Bench, way: str, model: Path, packaged: Path, lines: Sequence[str]) -> float:
    file = write_lines(bench.work / "input.tsv", lines)
    columns = ",".join(bench.direction)
    client = [sys.executable, "-m", "benchmarks.client"]
    commands: dict[str, list[str | Path]] = {
        "CLI, file": [ATTNMT, "translate", "--model", model, "--input", file],
        "CLI, pipe": [ATTNMT, "translate", "--model", model],
        "Python": [*client, "python", model, file],
        "MLflow model": [*client, "mlflow", packaged, file],
        "HTTP": [*client, "http", model, file],
        "attnmt score": [ATTNMT, "score", "--model", model, file],
        "attnmt evaluate": [ATTNMT, "evaluate", model, "--data", file, "--columns", columns],
    }
    piped = file if way == "CLI, pipe" else None
    return bench.seconds(commands[way], cwd=ROOT, piped=piped)
