"""The parts of the benchmark that time translation against Eole, and idle commands."""

import json
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from attnmt import paths
from attnmt.errors import UserError
from attnmt.project.dvc import DVC
from attnmt.translator import Translator
from benchmarks import peer
from benchmarks.bench import Bench, Command, write_lines
from benchmarks.ours import ATTNMT
from benchmarks.peer_decoder import Timed, fastest, peer_decoder, settings
from benchmarks.training import contenders

BEAMS = {"beam": 5, "greedy": 1}
SINGLE_SENTENCES = 200


def trained_project(bench: Bench) -> Path:
    """The project that is nearest to the default recipe, of those trained here."""
    for name in ("default", "equal-time", "reach", "quick"):
        if name in bench.results.get("ours", {}):
            return bench.work / "ours" / name
    raise UserError("this part needs a model of ours: give --model, or run `--parts default` first")


def our_model(bench: Bench, args: Namespace) -> Path:
    return Path(args.model or trained_project(bench) / paths.MODEL).resolve()


def time_translation(bench: Bench, args: Namespace) -> None:
    """Both systems take turns, so that a busy spell on the machine slows both."""
    model, names = our_model(bench, args), contenders(bench.results)
    programs, texts = peer.install(bench, args.peer_env), bench.sources()
    bench.record("speed", "model", str(model))
    with peer_decoder(bench, programs) as decode:
        for name, beam in BEAMS.items():
            best = fastest(bench, decode, names, beam)
            translator = Translator(model, device="cpu", beam=beam)
            _timed(translator, texts[:1])
            turns = [(_timed(translator, texts), decode(best, texts)) for _ in range(args.repeats)]
            figures = {
                system: {
                    "rate": len(texts) / median(seconds for seconds, _ in runs),
                    "bleu": bench.bleu(runs[0][1]).score,
                }
                for system, runs in zip(("ours", "peer"), zip(*turns, strict=True), strict=True)
            }
            bench.record("speed", name, figures | {"peer_settings": best})

        translator = Translator(model, device="cpu", beam=5)
        single = settings(bench, names[0], beam=5)
        by_length = sorted(texts, key=len)
        typical = by_length[len(by_length) // 2 :][:SINGLE_SENTENCES]
        latency = {
            "ours": median(_timed(translator, [text])[0] for text in typical),
            "peer": median(decode(single, [text])[0] for text in typical),
        }
        bench.record("speed", "latency", latency)

    line = write_lines(bench.work / "one-line.txt", typical[:1])
    config = bench.work / "predict.yaml"
    config.write_text(json.dumps(single | {"src": str(line), "output": f"{line}.out"}))
    commands: dict[str, list[str | Path]] = {
        "ours": [ATTNMT, "translate", "--model", model, "--beam", "5", "--input", line],
        "peer": [programs / "eole", "predict", "--config", config],
    }
    cold = {name: _median_seconds(bench, args, command) for name, command in commands.items()}
    bench.record("speed", "cold", cold)


def score_fast_path(bench: Bench, args: Namespace) -> None:
    """Record the test BLEU of the default search and of the exact one."""
    for name, exact in {"fast": False, "exact": True}.items():
        translator = Translator(our_model(bench, args), device="cpu", beam=5, exact=exact)
        bench.record("fast-path", name, bench.bleu(translator.translate(bench.sources())).score)


def time_idle_commands(bench: Bench, args: Namespace) -> None:
    repro = _median_seconds(bench, args, [*DVC, "repro"], cwd=trained_project(bench))
    bench.record("idle", "repro", repro)
    bench.record("idle", "help", _median_seconds(bench, args, [ATTNMT, "--help"]))


def _timed(translator: Translator, texts: Sequence[str]) -> Timed:
    start = time.perf_counter()
    outputs = translator.translate(texts)
    return time.perf_counter() - start, outputs


def _median_seconds(
    bench: Bench, args: Namespace, command: Command, cwd: Path | None = None
) -> float:
    return median(bench.seconds(command, cwd) for _ in range(args.repeats))
