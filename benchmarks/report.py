"""The figures measured so far, as Markdown tables of ratios."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from attnmt.evaluation.markdown import markdown_table
from benchmarks.training import contenders, peer_target

SYSTEMS = ("ours", "peer")

Results = dict[str, Any]
Row = tuple[str, str, str, str, str, bool]


def report(results: Results) -> str:
    rows = [*_training_rows(results), *_speed_rows(results), *_pipeline_rows(results)]
    table = pd.DataFrame(rows, columns=["Measure", "attnmt", "Eole", "Ratio", "Target", "Met"])
    table["Met"] = table["Met"].map({True: "yes", False: "NO"})
    blocks = [*results.get("machine", {}).values(), *([markdown_table(table)] if rows else [])]
    if "peer" in results:
        runs = [(name, run["seconds"], run["bleu"]) for name, run in results["peer"].items()]
        columns = ["Eole's configuration", "Training, s", "BLEU"]
        blocks.append(markdown_table(pd.DataFrame(runs, columns=columns)))
    for name in ("beam", "greedy"):
        if best := results.get("speed", {}).get(name, {}).get("peer_settings"):
            blocks.append(
                f"Eole's fastest {name} search: {Path(best['model_path']).name}, "
                f"{best['batch_size']} sentences a batch, {best['compute_dtype']}."
            )
    blocks += [_ways_table(length, run) for length, run in results.get("ways", {}).items()]
    return "\n\n".join(blocks)


def _training_rows(results: Results) -> Iterator[Row]:
    if "peer" not in results:
        return
    ours, name = results.get("ours", {}), contenders(results)[0]
    peer, target = results["peer"][name], peer_target(results)
    theirs = f"{_trained(peer)} ({name})"
    if run := ours.get("quick"):
        ratio = peer["seconds"] / run["seconds"]
        measure = f"Train stage to BLEU {target:.1f} (quick)"
        met = ratio >= 4 and run["bleu"] >= target
        yield measure, _trained(run), theirs, f"{ratio:.1f}× sooner", "≥ 4×", met
    if run := ours.get("equal-time"):
        gain = f"{run['bleu'] - peer['bleu']:+.1f} BLEU"
        met = run["bleu"] >= 55.5 and run["seconds"] <= peer["seconds"]
        yield "Default recipe in Eole's time", _trained(run), theirs, gain, "BLEU ≥ 55.5", met


def _speed_rows(results: Results) -> Iterator[Row]:
    speed = results.get("speed", {})
    for name, measure in {"beam": "Beam 5, sentences/s", "greedy": "Greedy, sentences/s"}.items():
        if run := speed.get(name):
            ours, peer = (f"{run[s]['rate']:,.0f}, BLEU {run[s]['bleu']:.1f}" for s in SYSTEMS)
            ratio = run["ours"]["rate"] / run["peer"]["rate"]
            yield measure, ours, peer, f"{ratio:.1f}× faster", "≥ 3×", ratio >= 3
    if run := speed.get("cold"):
        ours, peer = (f"{run[system]:.2f} s" for system in SYSTEMS)
        ratio = run["peer"] / run["ours"]
        yield "One line, CLI, cold start", ours, peer, f"{ratio:.1f}× sooner", "≥ 2×", ratio >= 2
    if run := speed.get("latency"):
        ours, peer = (f"{1000 * run[system]:.1f} ms" for system in SYSTEMS)
        sooner = f"{run['peer'] / run['ours']:.1f}× sooner"
        yield "One sentence, loaded, beam 5", ours, peer, sooner, "≤ 10 ms", run["ours"] <= 0.01
    if "exact_bleu" in speed:
        cost = speed["exact_bleu"] - speed["beam"]["ours"]["bleu"]
        yield "BLEU cost of the fast path", f"{cost:.2f}", "", "", "≤ 0.2", cost <= 0.2


def _pipeline_rows(results: Results) -> Iterator[Row]:
    ours, idle = results.get("ours", {}), results.get("idle", {})
    if run := ours.get("default"):
        yield "Default recipe", _trained(run), "", "", "BLEU ≥ 57.0", run["bleu"] >= 57
    limits = [
        *((f"Outside the train stage ({name})", ours[name]["other_seconds"], 45) for name in ours),
        ("dvc repro with nothing to do", idle.get("repro"), 6),
        ("attnmt --help", idle.get("help"), 0.3),
    ]
    for measure, seconds, limit in limits:
        if seconds is not None:
            yield measure, f"{seconds:.2f} s", "", "", f"≤ {limit} s", seconds <= limit


def _ways_table(length: str, run: dict[str, Any]) -> str:
    """No way may take over 20% longer than the CLI takes for a file."""
    rows = []
    for way, figures in run["figures"].items():
        ratio = run["figures"]["CLI, file"]["rate"] / figures["rate"]
        one, rate = f"{figures['one']:.2f} s", round(figures["rate"])
        rows.append((way, one, rate, f"{ratio:.2f}×", "yes" if ratio <= 1.2 else "NO"))
    title = f"{run['lines']:,} {length} lines, of {run['words']:.0f} words"
    columns = [title, "One line, cold", "Lines/s", "Time against the CLI", "≤ 1.2×"]
    return markdown_table(pd.DataFrame(rows, columns=columns))


def _trained(run: dict[str, float]) -> str:
    return f"{run['seconds']:.0f} s, BLEU {run['bleu']:.1f}"
