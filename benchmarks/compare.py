"""attnmt against Eole, on the same data and cores: `python -m benchmarks.compare [DATA]`."""

import os
import platform
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from attnmt.common.processes import usable_cores
from attnmt.errors import clean_exit
from attnmt.project.dvc import dvc_environment
from benchmarks import interfaces, peer, speed, training
from benchmarks.bench import Bench, read_splits
from benchmarks.report import report

PARTS = {
    "peer": training.train_peer,
    "quick": training.train_quick,
    "equal-time": training.train_equal_time,
    "default": training.train_default,
    "speed": speed.time_translation,
    "idle": speed.time_idle_commands,
    "ways": interfaces.time_ways,
}


def parse(argv: Sequence[str] | None = None) -> Namespace:
    # Without the CPU's own bfloat16, it is several times slower than float32.
    recipes = [name for name in peer.RECIPES if "bf16" not in name or "_bf16" in _cpu_info()]
    parser = ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    add = parser.add_argument
    add("data", nargs="?", type=Path, help="folder of train, dev and test.tsv: English, Spanish")
    add("--work", type=Path, default=Path(".bench_cache"), help="keeps models and results")
    add("--parts", nargs="*", choices=PARTS, default=list(PARTS), help="with none, only print")
    add("--repeats", type=_positive, default=5, help="of each timing that takes seconds")
    add("--long-repeats", type=_positive, default=1, help="of each training and each bulk run")
    add("--peer-env", type=Path, help="a virtual environment that has Eole; else one is made")
    add("--peer-configs", nargs="+", choices=peer.RECIPES, default=recipes)
    add("--peer-steps", type=_positive, help="train the peer for so many steps")
    add(
        "--equal-steps", type=_positive, help="for equal-time's first try; else from two short runs"
    )
    add("-S", dest="settings", action="append", default=[], metavar="KEY=VALUE", help="for ours")
    add("--model", type=Path, help="time this model folder, and not one trained here")
    add("--lines", type=_positive, default=100_000, help="lines in bulk")
    add("--long-lines", type=_positive, help="long lines in bulk, if not as many")
    add("--long", type=Path, metavar="FILE", help="long sentences, one a line")
    add("--long-model", type=Path, metavar="FOLDER", help="a model for their language")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    args = parse(argv)
    bench = Bench(args.work, read_splits(args.data))
    # Scratch projects keep to their own stores, and both systems to the CPU.
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "DVC_ROOT", "ATTNMT_STUDY"):
        os.environ.pop(name, None)
    os.environ.update(dvc_environment(), CUDA_VISIBLE_DEVICES="", DO_NOT_TRACK="true")
    for name, part in PARTS.items():
        if name in args.parts:
            bench.record("machine", "cpu", _machine())
            part(bench, args)
    print(report(bench.results))


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", _cpu_info())
    name = model[1] if model else platform.processor()
    return f"{usable_cores()} cores of {name}, {platform.system()}."


def _cpu_info() -> str:
    file = Path("/proc/cpuinfo")
    return file.read_text() if file.is_file() else ""


def _positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


if __name__ == "__main__":
    with clean_exit():
        main()
