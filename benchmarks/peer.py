"""Installs Eole, which brings CTranslate2 with it, and trains it."""

import json
import re
import shutil
import sys
from datetime import datetime
from pathlib import Path
from random import Random

import sentencepiece

from attnmt.errors import UserError
from benchmarks.bench import Bench, write_lines
from benchmarks.peer_recipes import Recipe, config

RELEASE, CTRANSLATE2 = "eole==0.6.4", "ctranslate2==4.9.6"
# That release needs a torch below 2.15, and two packages that have no builds for Python 3.14.
PYTHON, TORCH = "3.11", "torch==2.13.0"
# Our training has glibc keep freed memory, which spares it page faults. Eole gets the same help.
_KEEP_MEMORY = ("env", f"MALLOC_TRIM_THRESHOLD_={1 << 30}", "MALLOC_MMAP_MAX_=0")
_PROBE_STEPS = 100
_REPORT = re.compile(r"^\[(\S+ \S+) INFO\] Step +(\d+)/", re.MULTILINE)


def install(bench: Bench, folder: Path | None) -> Path:
    """The folder of the peers' programs. uv fetches their Python, if that is missing."""
    if folder:
        if not (folder / "bin/eole").is_file():
            raise UserError(f"{folder} is not a virtual environment with {RELEASE} in it")
        return folder.resolve() / "bin"
    programs = bench.work.parent / "peer-env/bin"
    if not (programs / "eole").is_file():
        print(f"Installing {RELEASE} into {programs.parent}", file=sys.stderr)
        uv, python = [sys.executable, "-m", "uv"], programs / "python"
        bench.seconds([*uv, "venv", "--no-project", "--clear", "--python", PYTHON, programs.parent])
        # Eole imports aiohttp, but does not list it.
        packages = TORCH, RELEASE, CTRANSLATE2, "aiohttp"
        bench.seconds([*uv, "pip", "install", "--compile-bytecode", "--python", python, *packages])
    return programs


def model_folder(bench: Bench, name: str) -> Path:
    return bench.work / "peer" / name


def train(bench: Bench, programs: Path, name: str, recipe: Recipe, steps: int) -> float:
    """Train, and return the seconds from start to exit. Eole is spared validation."""
    folder = model_folder(bench, name)
    _prepare(bench, folder.parent, recipe)
    shutil.rmtree(folder, ignore_errors=True)
    file = folder.with_suffix(".yaml")
    file.write_text(json.dumps(config(recipe, name, steps, len(bench.splits["train"])), indent=2))
    command = [*_KEEP_MEMORY, str(programs / "eole"), "train", "--config", str(file)]
    return bench.seconds(command, cwd=folder.parent)


def steps_within(bench: Bench, programs: Path, recipe: Recipe, seconds: float) -> int:
    """How many steps fit in this time, judged by a short training."""
    taken = train(bench, programs, "probe", recipe, _PROBE_STEPS)
    steps = _PROBE_STEPS + int((seconds - taken) / step_seconds(bench.log.read_text()))
    if steps < _PROBE_STEPS:
        raise UserError(f"Eole needs {taken:.0f} s for {_PROBE_STEPS} steps: raise --peer-minutes")
    return steps


def step_seconds(log: str) -> float:
    """The mean time of a step, between the first and the last progress line of Eole's log."""
    reports = [(datetime.fromisoformat(time), int(step)) for time, step in _REPORT.findall(log)]
    (start, first), *_, (end, last) = reports
    return (end - start).total_seconds() / (last - first)


def _prepare(bench: Bench, folder: Path, recipe: Recipe) -> None:
    """Write parallel files and learn subwords. Like our tokenize stage, this is not timed."""
    folder.mkdir(exist_ok=True)
    for split in ("train", "dev"):
        # Eole shuffles only within a bucket, and a corpus may be sorted.
        pairs = Random(1).sample(bench.splits[split], len(bench.splits[split]))
        write_lines(folder / f"{split}.source", (pair.source for pair in pairs))
        write_lines(folder / f"{split}.target", (pair.target for pair in pairs))
    sides = zip(("source", "target"), recipe.subwords, recipe.vocabulary, strict=True)
    for side, name, size in sides:
        if not (folder / f"{name}.pieces").is_file():
            _learn_subwords(folder / f"train.{side}", folder / name, size)


def _learn_subwords(text: Path, prefix: Path, size: int) -> None:
    sentencepiece.SentencePieceTrainer.train(
        input=[text],
        model_prefix=prefix,
        vocab_size=size,
        hard_vocab_limit=False,
        model_type="bpe",
        character_coverage=1.0,
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(f"{prefix}.model")
    ordinary = [i for i in range(len(model)) if not model.is_control(i) | model.is_unknown(i)]
    write_lines(prefix.with_suffix(".pieces"), model.id_to_piece(ordinary))
