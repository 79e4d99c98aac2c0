"""attnmt against Eole and CTranslate2, on the same data and cores."""

import os
import platform
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from attnmt.common.processes import usable_cores
from attnmt.errors import clean_exit
from attnmt.project.dvc import dvc_environment
from benchmarks import ct2, interfaces, speed, training
from benchmarks.bench import Bench
from benchmarks.corpora import read_splits
from benchmarks.peer_recipes import FOR_CTRANSLATE2, FOR_LARGE, FOR_SMALL, RECIPES
from benchmarks.report import report

PARTS = {
    "peer": training.train_peer,
    "quick": training.train_quick,
    "reach": training.train_to_reach,
    "equal-time": training.train_equal_time,
    "default": training.train_default,
    "speed": speed.time_translation,
    "ct2-models": ct2.make_models,
    "ct2": ct2.time_rates,
    "fast-path": speed.score_fast_path,
    "idle": speed.time_idle_commands,
    "ways": interfaces.time_ways,
}
_ONLY_SMALL, _ONLY_LARGE = {"quick", "equal-time", "speed"}, {"reach", "ct2-models", "ct2"}


def parse(argv: Sequence[str] | None = None) -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    add = parser.add_argument
    add("data", nargs="*", type=Path, help="corpus folders; else the pipeline's split")
    add("--to", default="en", metavar="LANG", help="the target language of each folder")
    add("--work", type=Path, default=Path(".bench_cache"), help="keeps models and results")
    add("--parts", nargs="*", choices=PARTS, help="else by the corpus's size; with none, print")
    add("--repeats", type=_positive, default=5, help="of each timing that takes seconds")
    add("--long-repeats", type=_positive, default=1, help="of each training and each bulk run")
    add("--peer-env", type=Path, help="a virtual environment that has Eole; else one is made")
    add("--peer-configs", nargs="+", choices=RECIPES, help="else by the corpus's size")
    add("--peer-minutes", type=_positive, default=30, help="for a configuration without steps")
    add("--peer-steps", type=_positive, help="train Eole for so many steps instead")
    add("--ct2-models", nargs="+", choices=FOR_CTRANSLATE2, default=list(FOR_CTRANSLATE2))
    add("--ct2-steps", type=_positive, help="train those anew, for so many steps")
    add("--steps", type=_positive, default=800, help="for reach's first try")
    add("--preset", default="default", help="for reach")
    add("--equal-steps", type=_positive, help="for equal-time's first try; else it is estimated")
    add("--minutes", type=_positive, help="for default: as `attnmt run --minutes`")
    add("-S", dest="settings", action="append", default=[], metavar="KEY=VALUE", help="for ours")
    add("--model", type=Path, help="time this model folder, and not one trained here")
    add("--lines", type=_positive, default=100_000, help="lines in bulk")
    add("--long-lines", type=_positive, help="long lines in bulk, if not as many")
    args = parser.parse_args(argv)
    if args.model and len(args.data) > 1:
        parser.error("--model suits one corpus: give one folder")
    return args


def for_corpus(args: Namespace, large: bool) -> Namespace:
    """Fill in the parts and Eole's configurations, where they were not given."""
    parts = [name for name in PARTS if name not in (_ONLY_SMALL if large else _ONLY_LARGE)]
    # Without the CPU's own bfloat16, it is several times slower than float32.
    suffixes = ["", "-bf16"] if "_bf16" in _cpu_info() else [""]
    configs = [name + suffix for suffix in suffixes for name in FOR_SMALL]
    if large:
        configs = [next(iter(FOR_LARGE)) + suffixes[-1]]
    given = {key: value for key, value in vars(args).items() if value is not None}
    return Namespace(**vars(args) | {"parts": parts, "peer_configs": configs} | given)


def main(argv: Sequence[str] | None = None) -> None:
    args = parse(argv)
    # Every folder is read first, so that a fault in the last does not wait for hours of training.
    benches = {data: Bench(args.work, read_splits(data, args.to)) for data in args.data or [None]}
    # Scratch projects keep to their own stores, and every system to the CPU.
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "DVC_ROOT", "ATTNMT_STUDY"):
        os.environ.pop(name, None)
    os.environ.update(dvc_environment(), CUDA_VISIBLE_DEVICES="", DO_NOT_TRACK="true")
    for bench in benches.values():
        chosen = for_corpus(args, bench.large)
        for name, part in PARTS.items():
            if name in chosen.parts:
                part(bench, chosen)
                bench.record("machine", name, _machine())
    for data, bench in benches.items():
        title = data.resolve().name if data else "The pipeline's split"
        print(f"## {title}, {'→'.join(bench.direction)}", report(bench.results), "", sep="\n\n")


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
