"""Reads a corpus, drops the pairs not worth training on, splits it, and accounts for each row."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from attnmt.common.files import write_json
from attnmt.common.folding import sentence_hashes
from attnmt.common.pairs import SET_NAMES, Pair, named_sets, write_pairs
from attnmt.corpus import split
from attnmt.corpus.config import SPLITS, CleanConfig, CorpusConfig
from attnmt.corpus.files import MAX_ROWS
from attnmt.corpus.gather import copy_of
from attnmt.corpus.read import read_sources
from attnmt.corpus.source import Source
from attnmt.corpus.tally import Tally
from attnmt.errors import UserError

MAX_PAIRS = MAX_ROWS
MAX_TEXT_BYTES = 400_000_000
CHUNK_ROWS = 20_000

# Added to both lengths, since "No." may well be translated by three words.
LENGTH_SLACK = 10


def clean_and_split(
    corpus: CorpusConfig, config: CleanConfig, raw: Path, folder: Path, skipped: Path
) -> dict[str, Any]:
    """Write the splits to `folder`, list the rows left out in `skipped`, and return counts."""
    tally = Tally()
    sets = {
        split: {name: _load(corpus, each, raw, tally) for name, each in corpus.sets(split).items()}
        for split in SPLITS
    }
    splits = {name: pd.concat(list(each.values())) for name, each in sets.items() if each}
    pairs = splits.pop("train")

    keep = np.ones(len(pairs), bool)
    reasons = faults(pairs, config)
    reasons |= {f"overlaps {name}": split.overlapping(pairs, held) for name, held in splits.items()}
    for reason, faulty in reasons.items():
        for file, line in pairs.loc[keep & faulty, ["file", "line"]].itertuples(index=False):
            tally.skip(file, line, reason)
        keep &= ~faulty
    pairs = pairs[keep]
    _check_directions(corpus, pairs, tally)

    train = np.ones(len(pairs), bool)
    for name, chosen in split.held_out(pairs, config).items():
        if name not in splits:
            splits[name] = pairs[chosen]
            train &= ~chosen
    available = int(train.sum())
    if config.max_train_pairs:
        train[train] = split.sample(available, config.max_train_pairs, config.seed)
    splits["train"] = pairs[train]

    folder.mkdir(parents=True, exist_ok=True)
    names = {split: [name for name in sets[split] if name] for split in ("dev", "test")}
    if any(names.values()):
        write_json(folder / SET_NAMES, names)
    for part in names:
        for name, path in named_sets(folder, part).items():
            path.parent.mkdir(exist_ok=True)
            write_pairs(path, _rows(sets[part][name]))
            splits[part] = sets[part][names[part][0]]
    for name, frame in splits.items():
        write_pairs(folder / f"{name}.tsv", _rows(frame))
    tally.write(skipped)
    counts = {
        "read": tally.pairs,
        "skipped": {reason.replace(" ", "_"): 0 for reason in reasons} | tally.counts(),
        "not_sampled": available - len(splits["train"]),
        "test_pairs_overlapping_dev": int(split.overlapping(splits["test"], splits["dev"]).sum()),
    } | {name: len(splits[name]) for name in SPLITS}
    print(tally.summary(), *_outcome(counts), sep="\n", file=sys.stderr)
    return counts


def _load(corpus: CorpusConfig, sources: list[Source], raw: Path, tally: Tally) -> pd.DataFrame:
    """Read a split, in chunks: Python's strings take several times the memory of pandas' own."""
    rows = read_sources(sources, corpus.directions, tally, partial(copy_of, raw))
    chunks, size = [], 0
    while chunk := [(*pair, file, line) for file, line, pair in islice(rows, CHUNK_ROWS)]:
        frame = pd.DataFrame(chunk, columns=[*Pair._fields, "file", "line"])
        frame["file"] = pd.Series([row[4] for row in chunk], dtype=object)  # shared, not copied
        for side in ("source", "target"):
            texts = frame[side].tolist()
            frame[f"{side}_hash"] = sentence_hashes(texts)
            frame[f"{side}_bytes"] = np.array([len(text.encode()) for text in texts], np.int32)
            size += int(frame[f"{side}_bytes"].sum())
        if tally.pairs > MAX_PAIRS or size > MAX_TEXT_BYTES:
            raise UserError(
                f"the corpus is past the limit of {MAX_PAIRS:,} pairs (each direction counts) or "
                f"{MAX_TEXT_BYTES // 10**6} MB of sentences: give a part of it"
            )
        chunks.append(frame)
    return pd.concat(chunks, ignore_index=True)


def _rows(frame: pd.DataFrame) -> Iterator[tuple[str, str, str, str]]:
    for start in range(0, len(frame), CHUNK_ROWS):
        chunk = frame.iloc[start : start + CHUNK_ROWS]
        yield from zip(*(chunk[column].tolist() for column in Pair._fields), strict=True)


def _check_directions(corpus: CorpusConfig, pairs: pd.DataFrame, tally: Tally) -> None:
    present = set(pairs[split.DIRECTION].drop_duplicates().itertuples(index=False, name=None))
    for source, target in corpus.directions:
        if (source, target) not in present:
            raise UserError(f"no {source}-{target} pairs are left to train on.\n{tally.summary()}")


def _outcome(counts: dict[str, Any]) -> Iterator[str]:
    yield ", ".join(f"{name} {counts[name]:,}" for name in SPLITS)
    if not counts["dev"] and not counts["test"]:
        yield f"Nothing is held out. That takes at least {split.MIN_PAIRS} pairs."
    if shared := counts["test_pairs_overlapping_dev"]:
        yield f"warning: {shared:,} test pairs share a sentence with dev"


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
    usual = ratios.groupby([pairs[column] for column in split.DIRECTION]).transform("median")
    # A handful of pairs tells nothing of what is usual, and no language is 3 times another's size.
    usual = usual.clip(-np.log(3), np.log(3))
    return np.asarray((ratios - usual).abs() > np.log(max_ratio))
