"""Reads a corpus, drops the pairs not worth training on, splits it, and accounts for each row."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from attnmt.common.files import write_json
from attnmt.common.pairs import SET_NAMES, named_sets, write_pairs
from attnmt.corpus import split
from attnmt.corpus.config import HELD_OUT, CleanConfig, CorpusConfig
from attnmt.corpus.files import MAX_ROWS
from attnmt.corpus.filters import find_faults
from attnmt.corpus.frames import CHUNK_ROWS, DIRECTION, SIDES, column_values, pairs_of, to_frame
from attnmt.corpus.gather import copy_of
from attnmt.corpus.overlap import MIN_BYTES_GIVEN, overlapping, select, sentence_keys
from attnmt.corpus.paragraphs import split_paragraphs
from attnmt.corpus.read import read_sources
from attnmt.corpus.source import Source
from attnmt.corpus.tally import Tally
from attnmt.errors import UserError

MAX_PAIRS = MAX_ROWS
MAX_TEXT_BYTES = 400_000_000


@dataclass
class Cleaned:
    """A corpus after cleaning, and the account of it."""

    train: pd.DataFrame
    sets: dict[str, dict[str | None, pd.DataFrame]]  # by split, then by name: see CorpusConfig.sets
    counts: dict[str, Any]
    tally: Tally  # what was left out
    kept: Tally  # what has a fault that the settings allow

    def write(self, folder: Path) -> None:
        """Write train.tsv, dev.tsv and test.tsv, and a file for each set that has a name."""
        folder.mkdir(parents=True, exist_ok=True)
        write_pairs(folder / "train.tsv", pairs_of(self.train))
        names = {part: list(filter(None, sets)) for part, sets in self.sets.items()}
        if any(names.values()):
            write_json(folder / SET_NAMES, names)
        for part, sets in self.sets.items():
            write_pairs(folder / f"{part}.tsv", pairs_of(next(iter(sets.values()))))
            for name in names[part]:
                (folder / part).mkdir(exist_ok=True)
                write_pairs(named_sets(folder, part)[name], pairs_of(sets[name]))


def clean_and_split(corpus: CorpusConfig, config: CleanConfig, raw: Path) -> Cleaned:
    """Clean the copies in `raw` of the files that `corpus` names."""
    tally, kept = Tally(), Tally()
    # These first: they are small, so a fault in one is told at once.
    sets = {
        part: {name: _load(corpus, each, raw, tally) for name, each in corpus.sets(part).items()}
        for part in HELD_OUT
    }
    pairs = _load(corpus, corpus.sources("train"), raw, tally)
    rows_read = len(pairs)
    pairs, paragraphs = split_paragraphs(pairs, config)
    from_paragraphs = len(pairs) - rows_read + paragraphs

    keys, keep = sentence_keys(pairs), np.ones(len(pairs), bool)
    held_keys = {part: _keys_of(each) for part, each in sets.items() if each}
    faults = find_faults(pairs, config)
    faults |= {f"overlaps {part}": overlapping(keys, held) for part, held in held_keys.items()}
    for reason, faulty in faults.items():
        if config.drops(reason):
            _list_rows(pairs, keep & faulty, reason, tally)
            keep &= ~faulty
    for reason, faulty in faults.items():
        _list_rows(pairs, keep & faulty, reason, kept)
    pairs, keys = pairs[keep], select(keys, keep)
    _check_directions(corpus, pairs, tally)

    train = np.ones(len(pairs), bool)
    for part, chosen in split.held_out(pairs, keys, config).items():
        if not sets[part]:
            sets[part], held_keys[part] = {None: pairs[chosen]}, select(keys, chosen)
            train &= ~chosen
    available = int(train.sum())
    if config.max_train_pairs:
        train[train] = split.sample(available, config.max_train_pairs, config.seed)

    reasons = [reason for reason in faults if config.drops(reason)]
    counts: dict[str, Any] = {
        "read": tally.pairs,
        "paragraphs_split": paragraphs,
        "pairs_from_paragraphs": from_paragraphs,
        "skipped": {reason.replace(" ", "_"): 0 for reason in reasons} | tally.counts(),
        "kept": kept.counts(),
        "not_sampled": available - int(train.sum()),
        "test_pairs_overlapping_dev": int(overlapping(held_keys["test"], held_keys["dev"]).sum()),
        "train": int(train.sum()),
    } | {part: len(next(iter(each.values()))) for part, each in sets.items()}
    for part, each in sets.items():
        if None not in each:
            counts.setdefault("sets", {})[part] = {name: len(one) for name, one in each.items()}
    print(tally.summary(), *_outcome(counts), sep="\n", file=sys.stderr)
    return Cleaned(pairs[train], sets, counts, tally, kept)


def _load(corpus: CorpusConfig, sources: list[Source], raw: Path, tally: Tally) -> pd.DataFrame:
    rows = read_sources(sources, corpus.directions, tally, partial(copy_of, raw))
    chunks, size = [], 0
    while chunk := list(islice(rows, CHUNK_ROWS)):
        chunks.append(to_frame(chunk))
        size += sum(int(chunks[-1][f"{side}_bytes"].sum()) for side in SIDES)
        if tally.pairs > MAX_PAIRS or size > MAX_TEXT_BYTES:
            raise UserError(
                f"the corpus is past the limit of {MAX_PAIRS:,} pairs (each direction counts) or "
                f"{MAX_TEXT_BYTES // 10**6} MB of sentences: give a part of it"
            )
    return pd.concat(chunks, ignore_index=True)


def _keys_of(sets: dict[str | None, pd.DataFrame]) -> pd.Series:
    return sentence_keys(pd.concat(list(sets.values())), MIN_BYTES_GIVEN)


def _list_rows(pairs: pd.DataFrame, chosen: np.ndarray, reason: str, tally: Tally) -> None:
    rows = np.flatnonzero(chosen)
    columns = (column_values(pairs[name], rows) for name in ("file", "line", *SIDES))
    for file, line, *texts in zip(*columns, strict=True):
        tally.skip(file, line, reason, texts)


def _check_directions(corpus: CorpusConfig, pairs: pd.DataFrame, tally: Tally) -> None:
    present = set(pairs[DIRECTION].drop_duplicates().itertuples(index=False, name=None))
    for source, target in corpus.directions:
        if (source, target) not in present:
            raise UserError(f"no {source}-{target} pairs are left to train on.\n{tally.summary()}")


def _outcome(counts: dict[str, Any]) -> Iterator[str]:
    if paragraphs := counts["paragraphs_split"]:
        yield f"split {paragraphs:,} long paragraphs into {counts['pairs_from_paragraphs']:,} pairs"
    for reason, count in counts["kept"].items():
        yield f"kept {count:,} with {reason.replace('_', ' ')}"
    sizes = [f"train {counts['train']:,}"]
    for part in HELD_OUT:
        named = counts.get("sets", {}).get(part, {})
        sizes += [f"{part} {name} {n:,}" for name, n in named.items()] or [
            f"{part} {counts[part]:,}"
        ]
    yield ", ".join(sizes)
    if not counts["dev"] and not counts["test"]:
        yield (
            f"Nothing is held out. That takes at least {split.MIN_PAIRS} pairs, "
            "which differ in more than their numbers."
        )
    if shared := counts["test_pairs_overlapping_dev"]:
        yield f"warning: {shared:,} test pairs share a sentence with dev"
