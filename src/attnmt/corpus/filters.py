"""The pairs that are not worth training on."""

import numpy as np
import pandas as pd

from attnmt.common.pairs import Pair
from attnmt.corpus.config import CleanConfig

DIRECTION = ["source_lang", "target_lang"]
# Added to both lengths, since "No." may well be translated by three words.
LENGTH_SLACK = 10


def faults(pairs: pd.DataFrame, config: CleanConfig) -> dict[str, np.ndarray]:
    """For each reason, which rows have that fault."""
    longest = np.maximum(pairs["source"].str.len(), pairs["target"].str.len())
    return {
        "duplicate": pairs.duplicated(list(Pair._fields)).to_numpy(),
        "too long": np.asarray(longest > config.max_characters),
        "length mismatch": _mismatched(pairs, config.max_length_ratio),
    }


def _mismatched(pairs: pd.DataFrame, max_ratio: float) -> np.ndarray:
    """Rows whose ratio of lengths is far from the usual one for their two languages.

    Words cannot be counted in Chinese, and a character says as much there as three do in English.
    UTF-8 bytes even that out, and the median takes care of what is left, as for Hindi or Russian.
    """
    ratios = np.log((pairs["source_bytes"] + LENGTH_SLACK) / (pairs["target_bytes"] + LENGTH_SLACK))
    usual = ratios.groupby([pairs[column] for column in DIRECTION]).transform("median")
    # A handful of pairs tells nothing of what is usual, and no language is 3 times another's size.
    usual = usual.clip(-np.log(3), np.log(3))
    return np.asarray((ratios - usual).abs() > np.log(max_ratio))
