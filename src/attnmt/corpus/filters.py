"""The faults for which a training pair is dropped. Each test takes a chunk of pairs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attnmt.common.pairs import Directions
from attnmt.corpus import identify
from attnmt.corpus.config import CleanConfig
from attnmt.corpus.frames import SIDES, Selection, rows_of
from attnmt.corpus.spool import Spool

# Added to both lengths, since "No." may well be translated by three words.
LENGTH_SLACK = 10

_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Filters:
    """The settings, and what must be known of the whole corpus to judge a chunk of it.

    `usual`: see `usual_ratios`. `identified`: each side and language that is identified well.
    """

    config: CleanConfig
    usual: np.ndarray
    identified: list[tuple[str, str]]

    @classmethod
    def fit(cls, pairs: Spool, directions: Directions, config: CleanConfig) -> Filters:
        return cls(config, usual_ratios(pairs), list(_identified_languages(pairs, directions)))

    def find_faults(self, pairs: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each reason, which rows have that fault. `pairs` must have their hashes."""
        numbers = (numbers_disagree(*texts) for texts in rows_of(pairs, *SIDES))
        return {
            "too long": too_long(pairs, self.config),
            "length mismatch": mismatched(pairs, self.usual, self.config.max_length_ratio),
            "untranslated": untranslated(pairs),
            "wrong language": wrong_language(pairs, self.identified),
            "number mismatch": np.fromiter(numbers, bool),
        }


def too_long(pairs: pd.DataFrame, config: CleanConfig) -> np.ndarray:
    longest = np.maximum(pairs["source_characters"], pairs["target_characters"])
    return np.asarray(longest > config.max_characters)


def usual_ratios(pairs: Spool) -> np.ndarray:
    """For each direction's number, the median of its `log_ratios`."""
    ratios = np.concatenate(list(map(log_ratios, pairs.chunks("source_bytes", "target_bytes"))))
    directions = pairs.column("direction")
    usual = np.zeros(directions.max() + 1)
    for direction in pd.unique(directions):
        usual[direction] = np.median(ratios[directions == direction], overwrite_input=True)
    # A handful of pairs tells nothing of what is usual, and no language is 3 times another's size.
    return usual.clip(-np.log(3), np.log(3))


def mismatched(pairs: pd.DataFrame, usual: np.ndarray, max_ratio: float) -> np.ndarray:
    """Rows whose ratio of lengths is far from the `usual` one for their two languages."""
    return np.abs(log_ratios(pairs) - usual[pairs["direction"]]) > np.log(max_ratio)


def log_ratios(pairs: pd.DataFrame) -> np.ndarray:
    """The logarithm of the source's length over the target's.

    Words cannot be counted in Chinese, and a character says as much there as three do in English.
    UTF-8 bytes even that out, and the median takes care of what is left, as for Hindi or Russian.
    """
    source, target = (pairs[f"{side}_bytes"].to_numpy() + LENGTH_SLACK for side in SIDES)
    return np.log(source / target)


def untranslated(pairs: pd.DataFrame) -> np.ndarray:
    """Rows with one sentence on both sides.

    A name, a short label or code may rightly stay as it is, and so may any sentence between close
    relatives, such as British and American English.
    """
    same = (pairs["source_hash"] == pairs["target_hash"]).to_numpy(copy=True)
    same[same] = [
        not identify.are_related(*languages) and identify.is_a_sentence(text)
        for text, *languages in rows_of(pairs[same], "source", "source_lang", "target_lang")
    ]
    return same


def wrong_language(pairs: pd.DataFrame, identified: list[tuple[str, str]]) -> np.ndarray:
    """Rows with a side in another language. Only the `identified` sides and codes are judged."""
    wrong = np.zeros(len(pairs), bool)
    for side, code in identified:
        if (rows := (pairs[f"{side}_lang"] == code).to_numpy()).any():
            wrong[rows] |= identify.foreign_sentences(pairs[side][rows].tolist(), code)
    return wrong


def _identified_languages(pairs: Spool, directions: Directions) -> Iterator[tuple[str, str]]:
    """Each side and language of which the identifier recognises an evenly spread sample."""
    numbers = pairs.column("direction")
    for side, codes in zip(SIDES, zip(*directions, strict=True), strict=True):
        for code in dict.fromkeys(codes):
            sampled = np.zeros(len(pairs), bool)
            sampled[identify.sample(np.flatnonzero((np.array(codes) == code)[numbers]))] = True
            if identify.recognises(
                [text for (text,) in Selection(pairs, sampled).rows(side)], code
            ):
                yield side, code


def numbers_disagree(source: str, target: str) -> bool:
    """Whether each side has a number that the other lacks.

    One side alone may spell a number out. Separators, the script of the digits, zeros at either
    end (30,000 is 3万) and the 24-hour clock make no difference.
    """
    if not _DIGITS.search(source):
        return False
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
