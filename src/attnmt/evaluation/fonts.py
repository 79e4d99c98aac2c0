"""Installed fonts that between them can draw a given text."""

import sys
from collections.abc import Iterable

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

MAIN = "DejaVu Sans"  # Comes with matplotlib, and holds Latin, Greek and Cyrillic.
ADVICE = (
    "For Chinese, Japanese or Korean install Noto Sans CJK (`apt install fonts-noto-cjk`, or "
    "`brew install --cask font-noto-sans-cjk`); "
    "for other scripts, fonts-noto-core; for emoji, fonts-symbola."
)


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
