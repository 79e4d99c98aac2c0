"""Learning curves, and BLEU by sentence length."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from attnmt.evaluation.canvas import COLOURS, canvas

CURVES = {"loss": "Loss", "accuracy": "Next-token accuracy", "bleu": "BLEU"}


def draw_curves(history: pd.DataFrame, path: Path) -> None:
    """One panel for each measure in the history, with train and dev together."""
    measures = [name for name in CURVES if {f"train_{name}", f"dev_{name}"} & set(history)]
    with canvas(path, (3.7 * len(measures), 3.3)) as figure:
        for place, measure in enumerate(measures, 1):
            axes = figure.add_subplot(1, len(measures), place)
            for split, colour in zip(("train", "dev"), COLOURS, strict=False):
                if (column := f"{split}_{measure}") in history:
                    points = history.dropna(subset=column)
                    marker = "o" if len(points) <= 30 else ""
                    axes.plot(
                        points["step"], points[column], color=colour, marker=marker, label=split
                    )
            axes.set(title=CURVES[measure], xlabel="step")
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            axes.legend()


def draw_lengths(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """A line for each named model. The tables come from `bleu_by_length`, on one test set."""
    with canvas(path, (7, 3.9)) as figure:
        axes = figure.add_subplot()
        for name, table in tables.items():
            axes.plot(table["bleu"], marker="o", label=name)
        if len(tables) > 1:
            axes.legend()
        else:
            label_points(axes, table["bleu"])
        labels = [f"{words}\n({count:,})" for words, count, _ in table.itertuples(index=False)]
        axes.set_xticks(range(len(table)), labels)
        axes.set(title="BLEU by sentence length", xlabel="words in the source (sentences)")
        axes.set_ylim(0, 1.15 * max(1, *(table["bleu"].max() for table in tables.values())))


def label_points(axes: Axes, values: pd.Series) -> None:
    """Write each value above its point, whose x is the value's index."""
    for x, value in values.items():
        axes.annotate(f"{value:.1f}", (x, value), (0, 7), textcoords="offset points", ha="center")
