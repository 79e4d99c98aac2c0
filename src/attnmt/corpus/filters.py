"""The faults for which a training pair is dropped. Each test takes a table of pairs."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from attnmt.common.pairs import Pair
from attnmt.corpus import identify
from attnmt.corpus.config import CleanConfig
from attnmt.corpus.frames import DIRECTION, SIDES, column_values, map_chunks

# Added to both lengths, since "No." may well be translated by three words.
LENGTH_SLACK = 10

_DIGITS = re.compile(r"\d+")


def find_faults(pairs: pd.DataFrame, config: CleanConfig) -> dict[str, np.ndarray]:
    """For each reason, which rows have that fault. A row is reported under its first."""
    return {
        "duplicate": pairs.duplicated(list(Pair._fields)).to_numpy(),
        "too long": too_long(pairs, config),
        "length mismatch": mismatched(pairs, usual_ratios(pairs), config.max_length_ratio),
        "untranslated": untranslated(pairs),
        "wrong language": wrong_language(pairs),
        "number mismatch": _each(numbers_disagree, pairs, _both_have_digits(pairs)),
    }


def too_long(pairs: pd.DataFrame, config: CleanConfig) -> np.ndarray:
    longest = np.maximum(pairs["source"].str.len(), pairs["target"].str.len())
    return np.asarray(longest > config.max_characters)


def usual_ratios(pairs: pd.DataFrame) -> np.ndarray:
    """For each row, the median of `log_ratios` in its direction."""
    usual = log_ratios(pairs).groupby([pairs[column] for column in DIRECTION]).transform("median")
    # A handful of pairs tells nothing of what is usual, and no language is 3 times another's size.
    return usual.clip(-np.log(3), np.log(3)).to_numpy()


def mismatched(pairs: pd.DataFrame, usual: np.ndarray, max_ratio: float) -> np.ndarray:
    """Rows whose ratio of lengths is far from the `usual` one for their two languages."""
    return np.asarray((log_ratios(pairs) - usual).abs() > np.log(max_ratio))


def log_ratios(pairs: pd.DataFrame) -> pd.Series:
    """The logarithm of the source's length over the target's.

    Words cannot be counted in Chinese, and a character says as much there as three do in English.
    UTF-8 bytes even that out, and the median takes care of what is left, as for Hindi or Russian.
    """
    return np.log((pairs["source_bytes"] + LENGTH_SLACK) / (pairs["target_bytes"] + LENGTH_SLACK))


def untranslated(pairs: pd.DataFrame) -> np.ndarray:
    """Rows with one sentence on both sides.

    A name, a short label or code may rightly stay as it is, and so may any sentence between close
    relatives, such as British and American English.
    """
    same = (pairs["source_hash"] == pairs["target_hash"]).to_numpy(copy=True)
    for (source, target), rows in pairs.groupby(DIRECTION).indices.items():
        same[rows] &= not identify.are_related(source, target)
    return _each(lambda source, _: identify.is_a_sentence(source), pairs, same)


def wrong_language(pairs: pd.DataFrame) -> np.ndarray:
    """Rows with a side in another language. Only a language that is identified well is judged."""
    wrong = np.zeros(len(pairs), bool)
    for side in SIDES:
        for code, rows in pairs.groupby(f"{side}_lang").indices.items():
            sample = pairs[side].iloc[identify.sample(rows)].tolist()
            if identify.recognises(sample, code):
                judge = partial(identify.foreign_sentences, code=code)
                wrong[rows] |= np.concatenate(list(map_chunks(judge, pairs[side], rows)))
    return wrong


def numbers_disagree(source: str, target: str) -> bool:
    """Whether each side has a number that the other lacks.

    One side alone may spell a number out. Separators, the script of the digits, zeros at either
    end (30,000 is 3万) and the 24-hour clock make no difference.
    """
    first, second = list(_numbers(source)), list(_numbers(target))
    return _lacks_one(first, second) and _lacks_one(second, first)


def _numbers(text: str) -> Iterator[str]:
    for digits in _DIGITS.findall(text):
        yield digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def _lacks_one(numbers: list[str], others: list[str]) -> bool:
    """Whether `numbers` lack one of the `others`."""
    hours = [int(number) for number in numbers if len(number) <= 2 and int(number) <= 24]
    known = {str((hour + 12) % 24) for hour in hours}
    joined = "".join(numbers)
    return any(other.strip("0") not in joined and other not in known for other in others)


def _both_have_digits(pairs: pd.DataFrame) -> np.ndarray:
    found = np.ones(len(pairs), bool)
    for side in SIDES:
        rows = np.flatnonzero(found)
        found[rows] = [bool(_DIGITS.search(text)) for text in column_values(pairs[side], rows)]
    return found


def _each(test: Callable[[str, str], bool], pairs: pd.DataFrame, among: np.ndarray) -> np.ndarray:
    """The rows `among` those given whose source and target meet the `test`."""
    found, rows = np.zeros(len(pairs), bool), np.flatnonzero(among)
    found[rows] = list(
        map(test, *(column_values(pairs[side], rows) for side in SIDES), strict=True)
    )
    return found
