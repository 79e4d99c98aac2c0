"""Means and spreads over a study's seeds.

Each function takes `scores`: a row for each experiment, indexed by its variant, and a column for
each score.
"""

import warnings
from pathlib import Path

import pandas as pd
from scipy.stats import ttest_ind

from attnmt.evaluation.canvas import COLOURS, FAINT, canvas

_PANELS_PER_ROW = 2


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """For each variant, columns such as (`test BLEU`, `mean`) and (`test BLEU`, `std`)."""
    return scores.groupby(level=0, sort=False).agg(["mean", "std"])


def lead(scores: pd.Series) -> str:
    """Which variant has the best mean, and whether the luck of seeds could explain its lead."""
    means = scores.groupby(level=0, sort=False).mean().nlargest(2)
    best, second = means.index
    text = f"By {scores.name}, {best} leads {second} by {means[best] - means[second]:.2f}."
    if scores.index.is_unique:
        return f"{text} One seed cannot tell that from luck: use --seeds 3."
    with warnings.catch_warnings(action="ignore"):  # Equal scores give a warning, and no p.
        p = ttest_ind(scores.loc[[best]], scores.loc[[second]], equal_var=False).pvalue
    if p < 0.05:
        return f"{text} That is more than seeds explain (Welch's t-test, p = {p:.3f})."
    return f"{text} The luck of seeds could explain that."


def draw_scores(scores: pd.DataFrame, path: Path) -> None:
    """A panel for each score: a dot for each seed, and a bar of one deviation about the mean."""
    summary = summarise(scores)
    labels = [name if len(name) <= 40 else f"…{name[-39:]}" for name in summary.index]
    places = summary.index.get_indexer(scores.index)
    rows = -(-len(scores.columns) // _PANELS_PER_ROW)
    with canvas(path, (8, rows * (1.2 + 0.55 * len(summary))), labels) as figure:
        for number, name in enumerate(scores.columns, 1):
            axes = figure.add_subplot(rows, min(len(scores.columns), _PANELS_PER_ROW), number)
            mean, spread = summary[name]["mean"], summary[name]["std"].fillna(0)
            axes.errorbar(mean, range(len(summary)), xerr=spread, fmt="D", color=COLOURS[0])
            axes.plot(scores[name], places + 0.18, ".", color=FAINT)
            for place, value in enumerate(mean):
                if pd.notna(value):
                    at = (value, place)
                    axes.annotate(
                        f"{value:.1f}", at, (0, 7), textcoords="offset points", ha="center"
                    )
            axes.set_yticks(range(len(summary)), labels)
            axes.set(title=name, ylabel=scores.index.name, ylim=(len(summary) - 0.5, -0.6))
            axes.margins(x=0.15)
