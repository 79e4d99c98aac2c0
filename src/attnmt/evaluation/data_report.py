"""The data report: one page on a cleaned corpus, in Markdown and as a picture for DVC's plots."""

import textwrap
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from attnmt.corpus.clean import Cleaned
from attnmt.corpus.frames import SIDES, Selection
from attnmt.corpus.tally import WARNING, Tally
from attnmt.evaluation.canvas import FAINT, INK, PALE, WIDTH, canvas, clip
from attnmt.evaluation.markdown import markdown_table

EXAMPLES = 2  # of each reason, in Markdown; the picture has one
NOTES = 8
FEW_PAIRS, FEW_HELD_OUT = 10_000, 300
MANY = 0.02  # of the pairs read: a share of faults that calls for a look

_ADVICE = {
    "too long": "Split them into sentences, or raise clean.max_characters.",
    "length mismatch": "Check that the lines of the two sides have not slipped.",
    "untranslated": "Export only the segments that have been translated.",
    "wrong language": "Look for a part of the file in another language or column order.",
    "number mismatch": "Check that the translations are aligned and up to date.",
    "duplicate": "One copy of each is kept, so nothing is lost.",
    "overlaps dev": "They are kept out of training, so the dev score is fair.",
    "overlaps test": "They are kept out of training, so the test score is fair.",
}


def write_data_report(cleaned: Cleaned, folder: Path) -> None:
    """Write report.md and report.png."""
    folder.mkdir(parents=True, exist_ok=True)
    sets = {"train": cleaned.train} | {
        f"{part} {name or ''}".strip(): pairs
        for part, each in cleaned.sets.items()
        for name, pairs in each.items()
    }
    sizes, faults = _sizes(sets), _faults(cleaned)
    summary, steps = list(_summary(cleaned)), _next_steps(cleaned, faults)
    notes = pd.DataFrame({"How the files were read": cleaned.tally.notes[:NOTES]})
    parts = [
        "# Data report",
        " ".join(summary),
        markdown_table(sizes),
        "## What to do next",
        "\n".join(f"- {step}" for step in steps),
        "## Rows with a fault",
        markdown_table(faults) if len(faults) else "None.",
        "`reports/skipped.tsv` lists every row that was left out.",
        markdown_table(notes) if len(notes) else "",
        "![Lengths, and this report as a picture](report.png)",
    ]
    (folder / "report.md").write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    _draw(folder / "report.png", sets, sizes, faults.drop_duplicates("fault"), summary, steps)


def _summary(cleaned: Cleaned) -> Iterator[str]:
    counts, names = cleaned.counts, ", ".join(map("→".join, cleaned.directions))
    left_out = sum(counts["skipped"].values())
    yield f"{names}: {counts['read']:,} pairs read, {left_out:,} rows left out."
    if paragraphs := counts["paragraphs_split"]:
        yield f"{paragraphs:,} long paragraphs became {counts['pairs_from_paragraphs']:,} pairs."
    if unused := counts["not_sampled"]:
        yield f"{unused:,} pairs are outside the sample of clean.max_train_pairs."
    dev, test = (counts["skipped"].get(f"overlaps_{part}", 0) for part in cleaned.sets)
    yield "The sentences of dev and test are kept out of train."
    if dev or test:
        yield f"For that, {dev:,} pairs were dropped for dev and {test:,} for test."
    yield f"Test pairs that share a sentence with dev: {counts['test_pairs_overlapping_dev']:,}."


def _sizes(sets: dict[str, Selection]) -> pd.DataFrame:
    """Each set's size, and its lengths in characters, which every script has."""
    rows = []
    for name, pairs in sets.items():
        lengths = [pairs.column(f"{side}_characters") if pairs else np.zeros(1) for side in SIDES]
        medians = [int(np.median(each)) for each in lengths]
        rows.append([name, len(pairs), *medians, int(max(each.max() for each in lengths))])
    names = ["set", "pairs", "median source", "median target", "longest (characters)"]
    return pd.DataFrame(rows, columns=names)


def _faults(cleaned: Cleaned) -> pd.DataFrame:
    """A few examples of each reason, the commonest first."""
    rows = [*_examples(cleaned.tally, ""), *_examples(cleaned.kept, " (kept)")]
    table = pd.DataFrame(rows, columns=["fault", "rows", "line", "file", "example"])
    table = table.sort_values("rows", ascending=False, kind="stable")
    return table.groupby("fault").head(EXAMPLES)


def _examples(tally: Tally, remark: str) -> Iterator[tuple[str, int, int, str, str]]:
    counts = tally.counts()
    for file, reason in tally.skipped:
        for line, text in islice(tally.rows(file, reason), EXAMPLES):
            name = " + ".join(part.rsplit("/")[-1] for part in file.split(" + "))
            example = " ||| ".join(clip(side, 60) for side in text.split(" ||| ")[:3])
            yield reason + remark, counts[reason.replace(" ", "_")], line, name, example


def _next_steps(cleaned: Cleaned, faults: pd.DataFrame) -> list[str]:
    warnings = [note for note in cleaned.tally.notes if note.startswith(WARNING)]
    steps = [f"{note.removeprefix(WARNING)}." for note in warnings[:NOTES]]
    for fault, count in faults.drop_duplicates("fault")[["fault", "rows"]].to_numpy():
        if count > 1 and count >= MANY * cleaned.counts["read"]:
            advice = _ADVICE.get(fault.removesuffix(" (kept)"), "Read them in reports/skipped.tsv.")
            steps.append(f"{fault.capitalize()}: {count:,} rows. {advice}")
    if len(cleaned.train) < FEW_PAIRS:
        steps.append(
            f"{len(cleaned.train):,} training pairs are few. Add data, or fine-tune a model of "
            "these languages with tokenize.parent."
        )
    for part, each in cleaned.sets.items():
        name, smallest = min(each.items(), key=lambda item: len(item[1]))
        if len(smallest) < FEW_HELD_OUT:
            title = f"{part} set {name or ''}".strip()
            split_off = ", or raise clean.held_out_share if it is split off" * (not name)
            steps.append(
                f"The {title} has {len(smallest):,} pairs, so its scores will be uncertain. "
                f"Give more in corpus.{part}{split_off}."
            )
    if cleaned.counts["test_pairs_overlapping_dev"]:
        steps.append("Take out of dev the sentences that test has too: dev chooses the model.")
    return steps or ["Nothing here needs mending."]


def _draw(
    path: Path,
    sets: dict[str, Selection],
    sizes: pd.DataFrame,
    faults: pd.DataFrame,
    summary: list[str],
    steps: list[str],
) -> None:
    # Each line is its cells, by their place across the page, and whether it is a heading.
    lines: list[tuple[dict[float, str], bool]] = [({0: "Data report"}, True)]
    lines += [({0: line}, False) for line in textwrap.wrap(" ".join(summary), 100)]
    places = (0, 0.27, 0.39, 0.58, 0.77)
    lines.append((dict(zip(places, sizes.columns, strict=True)), True))
    for name, *numbers in sizes.itertuples(index=False):
        row = [clip(name, 26), *(f"{number:,}" for number in numbers)]
        lines.append((dict(zip(places, row, strict=True)), False))
    if len(faults):
        lines.append(({0: "fault", 0.27: "rows", 0.39: "first example"}, True))
    for fault, count, line, file, example in faults.itertuples(index=False):
        lines.append(
            ({0: fault, 0.27: f"{count:,}", 0.39: f"line {line} of {clip(file, 44)}"}, False)
        )
        sides = [side.strip() for side in example.split("|||")[:2]]
        lines += [({0.41: clip(side, 56)}, False) for side in sides if side]
    lines.append(({0: "What to do next"}, True))
    for step in steps:
        wrapped = textwrap.wrap(f"• {step}", 100, subsequent_indent="   ")
        lines += [({0: line}, False) for line in wrapped]

    heights = np.cumsum([0.34 if is_heading else 0.17 for _, is_heading in lines])
    texts = [text for cells, _ in lines for text in cells.values()]
    with canvas(path, (WIDTH, heights[-1] + 2.4), texts) as figure:
        page, chart = figure.subplots(2, height_ratios=[heights[-1] + 0.1, 1.8])
        page.set(xlim=(0, 1), ylim=(heights[-1] + 0.15, 0.1))
        page.set_axis_off()
        for (cells, is_heading), y in zip(lines, heights, strict=True):
            for x, text in cells.items():
                weight = "bold" if is_heading else "normal"
                page.text(x, y - 0.05, text, size=8.5, weight=weight, color=INK, in_layout=False)
            if is_heading:
                page.axhline(y - 0.01, color=PALE, linewidth=0.8)
        _draw_lengths(chart, {name: pairs for name, pairs in sets.items() if pairs})


def _draw_lengths(axes: Axes, sets: dict[str, Selection]) -> None:
    lengths = {name: pairs.column("source_characters") for name, pairs in sets.items()}
    longest = int(max((np.quantile(each, 0.99) for each in lengths.values()), default=1))
    step = longest // 25 + 1
    edges = np.arange(0, longest + step + 1, step)
    for name, each in lengths.items():
        axes.stairs(np.histogram(each, edges)[0] / len(each), edges, label=name, linewidth=1.4)
    axes.set(title="Length of the source", xlabel="characters")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if lengths:
        axes.legend(labelcolor=FAINT, ncols=len(lengths) // 6 + 1)
