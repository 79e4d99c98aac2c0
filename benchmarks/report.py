"""The figures measured so far, as Markdown tables of ratios."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from attnmt.evaluation.markdown import markdown_table
from benchmarks.training import contenders, peer_target

SYSTEMS = ("ours", "peer")
# A rate gets no verdict if a system's output is further than this from the references' length.
LENGTH_SLACK = 0.15

Results = dict[str, Any]
Row = tuple[str, str, str, str, str, bool | None]


def report(results: Results) -> str:
    """One corpus's table of measures, then the details behind it."""
    makers = _training_rows, _speed_rows, _ct2_rows, _pipeline_rows
    rows = [row for make in makers for row in make(results)]
    blocks = list(dict.fromkeys(results.get("machine", {}).values()))
    if rows:
        table = pd.DataFrame(rows, columns=["Measure", "attnmt", "Peer", "Ratio", "Target", "Met"])
        table["Met"] = table["Met"].map({True: "yes", False: "NO", None: ""})
        blocks.append(markdown_table(table))
    runs = [(f"Eole, {name}", run) for name, run in results.get("peer", {}).items()]
    runs += [("attnmt, reach", run) for run in results.get("ladder", {}).get("runs", [])]
    if runs:
        keys = "steps", "seconds", "dev_bleu", "bleu"
        figures = [(name, *(run[key] for key in keys)) for name, run in runs]
        columns = ["Training", "Steps", "Seconds", "Dev BLEU", "Test BLEU"]
        blocks.append(markdown_table(pd.DataFrame(figures, columns=columns)))
    blocks += _fastest_settings(results)
    blocks += [_ways_table(length, run) for length, run in results.get("ways", {}).items()]
    return "\n\n".join(blocks)


def _training_rows(results: Results) -> Iterator[Row]:
    if "peer" not in results:
        return
    ours, name = results.get("ours", {}), contenders(results)[0]
    peer, target = results["peer"][name], peer_target(results)
    theirs = f"{_trained(peer)} (Eole, {name})"
    # The budget of `reach` is chosen on dev, so it must hold there too.
    for part, least, keys in (("quick", 6.5, ["bleu"]), ("reach", 8, ["dev_bleu", "bleu"])):
        if run := ours.get(part):
            ratio = peer["seconds"] / run["seconds"]
            measure = f"Train stage to BLEU {target['bleu']:.1f} ({part})"
            met = ratio >= least and all(run[key] >= target[key] for key in keys)
            yield measure, _trained(run), theirs, f"{ratio:.1f}× sooner", f"≥ {least}×", met
    if run := ours.get("equal-time"):
        gain = f"{run['bleu'] - peer['bleu']:+.1f} BLEU"
        met = run["bleu"] > peer["bleu"] and run["seconds"] <= peer["seconds"]
        yield "Default recipe in Eole's time", _trained(run), theirs, gain, "ahead, in time", met


def _speed_rows(results: Results) -> Iterator[Row]:
    speed = results.get("speed", {})
    for name, title in {"beam": "Beam 5", "greedy": "Greedy"}.items():
        if run := speed.get(name):
            ours, peer = (f"{run[s]['rate']:,.0f}, BLEU {run[s]['bleu']:.1f}" for s in SYSTEMS)
            ratio = run["ours"]["rate"] / run["peer"]["rate"]
            measure = f"{title}, sentences/s, against Eole"
            yield measure, ours, peer, f"{ratio:.1f}× faster", "≥ 3×", ratio >= 3
    if run := speed.get("cold"):
        ours, peer = (f"{run[system]:.2f} s" for system in SYSTEMS)
        ratio = run["peer"] / run["ours"]
        yield "One line, CLI, cold start", ours, peer, f"{ratio:.1f}× sooner", "≥ 2×", ratio >= 2
    if run := speed.get("latency"):
        ours, peer = (f"{1000 * run[system]:.1f} ms" for system in SYSTEMS)
        sooner = f"{run['peer'] / run['ours']:.1f}× sooner"
        yield "One sentence, loaded, beam 5", ours, peer, sooner, "≤ 10 ms", run["ours"] <= 0.01


def _ct2_rows(results: Results) -> Iterator[Row]:
    for key, run in results.get("ct2", {}).items():
        search, model = key.split()
        title, least = {"beam": ("Beam 5", 4), "greedy": ("Greedy", 2.5)}[search]
        ours, peer = (
            f"{each['words']:,.0f} ({each['sentences']:,.0f} sentences/s), "
            f"BLEU {each['bleu']:.1f}, length {each['length_ratio']:.2f}"
            for each in (run["ours"], run["peer"])
        )
        ratio = run["ours"]["words"] / run["peer"]["words"]
        measure = f"{title}, words/s, against CTranslate2 {model}"
        fair = all(abs(run[system]["length_ratio"] - 1) <= LENGTH_SLACK for system in SYSTEMS)
        gain = f"{ratio:.1f}× faster" + ("" if fair else ", at unlike lengths")
        yield measure, ours, peer, gain, f"≥ {least}×", ratio >= least if fair else None


def _pipeline_rows(results: Results) -> Iterator[Row]:
    ours, idle = results.get("ours", {}), results.get("idle", {})
    if run := ours.get("default"):
        minutes = (run["seconds"] + run["other_seconds"]) / 60
        whole = f"{minutes:.1f} min, {run['gigabytes']:.1f} GB, BLEU {run['bleu']:.1f}"
        yield "Default recipe, whole pipeline", whole, "", "", "", None
    if "exact" in (bleu := results.get("fast-path", {})):
        cost = bleu["exact"] - bleu["fast"]
        yield "BLEU cost of the fast path", f"{cost:.2f}", "", "", "≤ 0.2", cost <= 0.2
    for name, run in ours.items():
        yield f"Outside the train stage ({name})", f"{run['other_seconds']:.0f} s", "", "", "", None
    limits = [
        ("dvc repro with nothing to do", idle.get("repro"), 6),
        ("attnmt --help", idle.get("help"), 0.3),
    ]
    for measure, seconds, limit in limits:
        if seconds is not None:
            yield measure, f"{seconds:.2f} s", "", "", f"≤ {limit} s", seconds <= limit


def _fastest_settings(results: Results) -> Iterator[str]:
    for name in ("beam", "greedy"):
        if best := results.get("speed", {}).get(name, {}).get("peer_settings"):
            yield (
                f"Eole's fastest {name} search: {Path(best['model_path']).name}, "
                f"{best['batch_size']} sentences a batch, {best['compute_dtype']}."
            )
    for name, run in results.get("ct2", {}).items():
        best = run["peer_settings"]
        yield (
            f"CTranslate2's fastest, {name}: {best['batch']} tokens a batch, "
            f"inter_threads {best['workers']}, intra_threads {best['threads']}."
        )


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
