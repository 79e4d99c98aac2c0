"""Attention as a picture: the source along the top, the translation down the side."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap

from attnmt.errors import UserError
from attnmt.evaluation.canvas import FAINT, canvas
from attnmt.inference.results import Attention

MAX_WORDS = 200
MAX_PANELS = 24
GAP = 1.6  # Inches between panels, for the words.
SHADES = LinearSegmentedColormap.from_list("attention", ["#f3f6fa", "#63a4dc", "#12355f"])


def draw_attention(
    panels: Sequence[tuple[str, Attention]],
    path: str | Path,
    per_row: int = 3,
    fit_page: bool = False,
) -> None:
    """Draw titled heat maps side by side, on one colour scale."""
    panels = [(title, attention) for title, attention in panels if attention.weights.size]
    if not panels:
        raise UserError("there is no attention to draw: the model was given no words to translate")
    longest_side = max(max(attention.weights.shape) for _, attention in panels)
    if len(panels) > MAX_PANELS or longest_side > MAX_WORDS:
        raise UserError(f"a picture holds at most {MAX_PANELS} heat maps of {MAX_WORDS} words each")

    cell = min(0.38, 12 / longest_side)  # Inches a word: long sentences get small print.
    font_size = min(10.5, cell * 55)
    texts = [text for title, each in panels for text in (title, *each.source, *each.target)]
    # On a figure of one inch, positions are in inches. Saving grows it to hold what was drawn.
    with canvas(Path(path), (1, 1), texts, fit_page) as figure:
        figure.set_layout_engine("none")
        top = 0.0
        for row in (panels[start : start + per_row] for start in range(0, len(panels), per_row)):
            left = 0.0
            longest = max(len(word[:16]) for _, attention in row for word in attention.source)
            for title, attention in row:
                tall, wide = (cell * words for words in attention.weights.shape)
                axes = figure.add_axes((left, top - tall, wide, tall))
                mesh = _draw_panel(axes, attention, font_size)
                title = _shorten(title, int(9 * (wide + GAP)))
                axes.set_title(title, loc="center", y=1, pad=font_size * (2.8 + 0.42 * longest))
                left += wide + GAP
            if not top:
                bar_axes = figure.add_axes((left - GAP + 0.45, -1.3, 0.1, 1.3))
            top -= cell * max(len(attention.target) for _, attention in row) + GAP
        bar = figure.colorbar(mesh, bar_axes, ticks=[0, 0.5, 1])
        bar.set_label("share of attention", size=9)
        bar_axes.tick_params(labelcolor=FAINT, labelsize=9)
        bar_axes.spines["outline"].set_visible(False)


def _draw_panel(axes: Axes, attention: Attention, font_size: float) -> QuadMesh:
    axes.grid(False)
    mesh = axes.pcolormesh(
        attention.weights, cmap=SHADES, vmin=0, vmax=1, edgecolors="white", linewidth=font_size / 9
    )
    axes.set_frame_on(False)
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    source = [_shorten(word, 16) for word in attention.source]
    target = [_shorten(word, 16) for word in attention.target]
    axes.set_xticks(np.arange(len(source)) + 0.5, source, size=font_size)
    axes.set_yticks(np.arange(len(target)) + 0.5, target, size=font_size)
    if max(map(len, source)) > 2:
        for label in axes.get_xticklabels():
            label.set(rotation=45, horizontalalignment="left", rotation_mode="anchor")
    return mesh


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
