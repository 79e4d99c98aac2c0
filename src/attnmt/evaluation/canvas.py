"""The look that all pictures share, and how one is saved."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from attnmt.errors import UserError
from attnmt.evaluation.fonts import families_for

FORMATS = (".png", ".svg", ".pdf")
COLOURS = ["#2b6cb0", "#dd6b20", "#2f855a", "#805ad5", "#c53030", "#319795"]
INK, FAINT, PALE = "#1a202c", "#718096", "#e2e8f0"
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Or a sentence with two dollar signs would be read as a formula.
    "font.size": 10,
    "figure.constrained_layout.wspace": 0.08,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "axes.titlepad": 10,
    "axes.labelcolor": FAINT,
    "axes.edgecolor": PALE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": PALE,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.markersize": 5,
}


@contextmanager
def canvas(path: Path, size: tuple[float, float], texts: Iterable[str] = ()) -> Iterator[Figure]:
    """A figure of `size` inches, with fonts for `texts`, saved to `path` at the end."""
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"{path}: a picture's name must end in one of {', '.join(FORMATS)}")
    style: dict[Any, Any] = STYLE | {"font.family": families_for(texts)}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # families_for has said so, once.
        figure = Figure(figsize=size, dpi=130, layout="constrained")
        yield figure
        figure.savefig(path, bbox_inches="tight", pad_inches=0.2)
