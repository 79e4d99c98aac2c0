"""The style that all pictures share, the fonts for their text, and how one is saved."""

import sys
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.rcsetup import cycler

from attnmt.errors import UserError

WIDTH = 6.8  # Inches.
PAGE_PIXELS = 1200  # `dvc plots show` draws a picture at full size, also in a window of 1280.
_DPI, _MARGIN = 130, 0.2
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

MAIN = "DejaVu Sans"  # Comes with matplotlib, and holds Latin, Greek and Cyrillic.
ADVICE = (
    "For Chinese, Japanese or Korean install Noto Sans CJK (`apt install fonts-noto-cjk`, or "
    "`brew install --cask font-noto-sans-cjk`); "
    "for other scripts, fonts-noto-core; for emoji, fonts-symbola."
)


@contextmanager
def canvas(
    path: Path, size: tuple[float, float], texts: Iterable[str] = (), fit_page: bool = True
) -> Iterator[Figure]:
    """A figure of `size` inches, with fonts for `texts`, saved to `path` at the end.

    With `fit_page`, a wide one is scaled down to PAGE_PIXELS.
    """
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"{path}: a picture's name must end in one of {', '.join(FORMATS)}")
    style: dict[Any, Any] = STYLE | {"font.family": families_for(texts)}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # families_for has said so, once.
        figure = Figure(figsize=size, dpi=_DPI, layout="constrained")
        yield figure
        inches = max(size[0], figure.get_tightbbox().width) + 2 * _MARGIN
        dpi = min(_DPI, PAGE_PIXELS // inches) if fit_page else _DPI
        figure.savefig(path, dpi=dpi, bbox_inches="tight", pad_inches=_MARGIN)


def columns(text: str) -> int:
    """The text's width in Latin letters. Chinese, Japanese and Korean ones are twice as wide."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def clip(text: str, width: int) -> str:
    """The text, cut with an ellipsis to about the `width` of so many Latin letters."""
    if columns(text) <= width:
        return text
    return text[: width * len(text[:width]) // columns(text[:width]) - 1] + "…"


def families_for(texts: Iterable[str]) -> list[str]:
    """Font families in the order to try them. Says so if a character is in none."""
    wanted = {letter for text in texts for letter in text if letter.isprintable()}
    missing = _lacking(FT2Font(font_manager.findfont(MAIN)), wanted)
    families = [MAIN]
    # The folders are searched afresh, as matplotlib's cache knows nothing of a new font.
    for path in sorted(font_manager.findSystemFonts() if missing else [], key=_plain_sans_first):
        try:
            font = FT2Font(path)
        except OSError, RuntimeError:  # Not a font that FreeType reads.
            continue
        if font.scalable and (rest := _lacking(font, missing)) != missing:
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            missing = rest
        if not missing:
            break
    if missing:
        sample = " ".join(sorted(missing)[:8])
        print(f"No installed font can draw {sample}. {ADVICE}", file=sys.stderr)
    return families


def _lacking(font: FT2Font, letters: set[str]) -> set[str]:
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def _plain_sans_first(path: str) -> tuple[bool, bool, str]:
    return "Sans" not in path, "Regular" not in path, path
