"""The parts of the benchmark that time training."""

from argparse import Namespace
from collections.abc import Sequence
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any

from attnmt.errors import UserError
from benchmarks import ours, peer
from benchmarks.bench import Bench
from benchmarks.peer_decoder import SLACK, peer_decoder, settings
from benchmarks.peer_recipes import RECIPES

_TRIES = 3
RUNGS, GROWTH = 5, 1.25


def train_peer(bench: Bench, args: Namespace) -> None:
    """Train Eole in each configuration, for its own steps or else for the time budget."""
    programs = peer.install(bench, args.peer_env)
    for name in args.peer_configs:
        recipe, allowed = RECIPES[name], 60 * args.peer_minutes
        steps = args.peer_steps or recipe.steps
        steps = steps or peer.steps_within(bench, programs, recipe, allowed)
        runs = range(args.long_repeats)
        seconds = median(peer.train(bench, programs, name, recipe, steps) for _ in runs)
        scores = _score_peer(bench, programs, name)
        bench.record("peer", name, {"seconds": seconds, "steps": steps} | scores)


def _score_peer(bench: Bench, programs: Path, name: str) -> dict[str, float]:
    with peer_decoder(bench, programs) as decode:
        return bench.scores(lambda texts: decode(settings(bench, name, beam=5), texts)[1])


def peer_target(results: dict[str, Any]) -> dict[str, float]:
    """The run of Eole's to match: the baseline or, if that was not trained, the best on dev."""
    if "peer" not in results:
        raise UserError("this part needs a trained peer: run `--parts peer` first")
    runs: dict[str, dict[str, float]] = results["peer"]
    return runs.get("baseline") or max(runs.values(), key=lambda run: run["dev_bleu"])


def contenders(results: dict[str, Any]) -> list[str]:
    """Eole's configurations that reach that run's dev BLEU, or nearly; the soonest first."""
    least, runs = peer_target(results)["dev_bleu"] - SLACK, results["peer"]
    good = [name for name, run in runs.items() if run["dev_bleu"] >= least]
    return sorted(good, key=lambda name: runs[name]["seconds"])


def train_quick(bench: Bench, args: Namespace) -> None:
    _train(bench, args, "quick", "quick")


def train_to_reach(bench: Bench, args: Namespace) -> None:
    """Train anew with ever more steps, and stop at the first budget with Eole's dev BLEU."""
    target, ladder = peer_target(bench.results)["dev_bleu"], []
    for rung in range(RUNGS):
        steps = ceil(args.steps * GROWTH**rung)
        ladder.append(_train(bench, args, "reach", args.preset, [f"train.steps={steps}"]))
        bench.record("ladder", "runs", ladder)
        if ladder[-1]["dev_bleu"] >= target:
            break


def train_equal_time(bench: Bench, args: Namespace) -> None:
    """Train for Eole's time. A training that overruns it is done again, with fewer steps."""
    soonest = contenders(bench.results)[0]
    allowed = bench.results["peer"][soonest]["seconds"]
    steps = args.equal_steps or ours.steps_within(bench, allowed, args.settings)
    for _ in range(_TRIES):
        taken = _train(bench, args, "equal-time", "default", [f"train.steps={steps}"])["seconds"]
        if taken <= allowed:
            break
        steps = max(1, int(0.95 * steps * allowed / taken))


def train_default(bench: Bench, args: Namespace) -> None:
    options = [f"--minutes={args.minutes}"] if args.minutes else []
    _train(bench, args, "default", "default", options=options)


def _train(
    bench: Bench,
    args: Namespace,
    name: str,
    preset: str,
    changes: Sequence[str] = (),
    options: Sequence[str] = (),
) -> dict[str, float]:
    runs = []
    for _ in range(args.long_repeats):
        project = ours.new_project(bench, name, preset, [*args.settings, *changes])
        runs.append(ours.run_pipeline(bench, project, options))
    figures = {key: median(run[key] for run in runs) for key in runs[0]}
    bench.record("ours", name, figures)
    return figures
