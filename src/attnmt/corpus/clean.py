"""Reads a corpus, drops the pairs not worth training on, splits it, and accounts for each row.

The text stays on disk, and passes through memory a chunk at a time. What needs the whole corpus,
such as finding duplicates, works on a few numbers for each pair.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from attnmt.common.files import write_json
from attnmt.common.pairs import (
    MONOLINGUAL,
    PARTS,
    SET_NAMES,
    Directions,
    Pair,
    Part,
    named_sets,
    write_pairs,
    write_parts,
)
from attnmt.corpus import split
from attnmt.corpus.config import HELD_OUT, CleanConfig, CorpusConfig
from attnmt.corpus.files import MAX_ROWS
from attnmt.corpus.filters import Filters, too_long, usual_ratios
from attnmt.corpus.frames import SIDES, Selection, map_chunks, to_chunks, with_hashes
from attnmt.corpus.gather import copy_of
from attnmt.corpus.monolingual import clean_monolingual
from attnmt.corpus.overlap import MIN_BYTES_GIVEN, overlapping, sentence_keys
from attnmt.corpus.paragraphs import split_paragraphs
from attnmt.corpus.read import read_sources
from attnmt.corpus.source import Source
from attnmt.corpus.spool import Spool
from attnmt.corpus.tally import Tally
from attnmt.errors import UserError

MAX_PAIRS = MAX_ROWS
MAX_TEXT_BYTES = 10_000_000_000

Sets = dict[str | None, Selection]  # by name: see CorpusConfig.sets


@dataclass
class Cleaned:
    """A corpus after cleaning, and the account of it. `train` has the in-domain pairs."""

    directions: Directions
    train: Selection
    sets: dict[str, Sets]  # by split
    counts: dict[str, Any]
    tally: Tally  # what was left out
    kept: Tally  # what has a fault that the settings allow
    parts: list[tuple[Part, Selection]]  # all the training pairs, by role and weight
    monolingual: Selection | None
    monolingual_tally: Tally

    def write(self, folder: Path) -> None:
        """Write train.tsv, dev.tsv and test.tsv, and a file for each set that has a name."""
        folder.mkdir(parents=True, exist_ok=True)
        train = chain.from_iterable(pairs.rows(*Pair._fields) for _, pairs in self.parts)
        write_pairs(folder / "train.tsv", train)
        for name in (PARTS, MONOLINGUAL):
            (folder / name).unlink(missing_ok=True)
        if len(self.parts) > 1 or self.parts[0][0].weight:
            write_parts(folder, (part for part, _ in self.parts))
        if self.monolingual:
            write_pairs(folder / MONOLINGUAL, self.monolingual.rows(*Pair._fields))
        names = {part: list(filter(None, sets)) for part, sets in self.sets.items()}
        if any(names.values()):
            write_json(folder / SET_NAMES, names)
        for part, sets in self.sets.items():
            write_pairs(folder / f"{part}.tsv", next(iter(sets.values())).rows(*Pair._fields))
            for name in names[part]:
                (folder / part).mkdir(exist_ok=True)
                write_pairs(named_sets(folder, part)[name], sets[name].rows(*Pair._fields))


def clean_and_split(corpus: CorpusConfig, config: CleanConfig, raw: Path) -> Cleaned:
    """Clean the copies in `raw` of the files that `corpus` names.

    Temporary files go beside `raw`, since the system's folder for them may be in memory.
    """
    cleaner = _Cleaner(corpus, config, raw)
    # These first: they are small, so a fault in one is told at once.
    sets = {
        part: {
            name: Selection.of_all(cleaner.load([each])) for name, each in corpus.sets(part).items()
        }
        for part in HELD_OUT
    }
    # By role and then by weight, in-domain first.
    sources: dict[str, dict[float | None, list[Source]]] = {"in_domain": {}}
    for source in corpus.sources("train"):
        by_weight = sources.setdefault(source.role or "in_domain", {})
        by_weight.setdefault(source.weight, []).append(source)

    in_domain, findings, keys = cleaner.filter(sources["in_domain"].values(), sets)
    if not len(in_domain):
        _check_directions(corpus, [], cleaner.tally)
    train = _hold_out(in_domain, findings, keys, sets, config)
    available = int(train.sum())
    if config.max_train_pairs:
        train[train] = split.sample(available, config.max_train_pairs, config.seed)
    # The other roles come after the split, so that adding one changes neither dev nor test.
    by_role = {"in_domain": Selection(in_domain.spool, train)}
    for role in list(sources)[1:]:
        by_role[role] = cleaner.filter(sources[role].values(), sets)[0]
    sentences = [pairs for role, pairs in by_role.items() if role != "dictionary"]
    _check_directions(corpus, [in_domain, *sentences], cleaner.tally)
    parts = [part for role, pairs in by_role.items() for part in _parts(role, sources[role], pairs)]

    tally = cleaner.tally
    counts: dict[str, Any] = {
        "read": tally.pairs,
        "paragraphs_split": cleaner.paragraphs,
        "pairs_from_paragraphs": cleaner.from_paragraphs,
        "skipped": {reason.replace(" ", "_"): 0 for reason in cleaner.reasons} | tally.counts(),
        "kept": cleaner.kept.counts(),
        "not_sampled": available - int(train.sum()),
        "test_pairs_overlapping_dev": sum(
            _shared(one, sets["dev"]) for one in sets["test"].values()
        ),
        "train": int(train.sum()),
    } | {part: len(next(iter(each.values()))) for part, each in sets.items()}
    counts |= {role: len(by_role[role]) for role in list(by_role)[1:]}
    for part, each in sets.items():
        if None not in each:
            counts.setdefault("sets", {})[part] = {name: len(one) for name, one in each.items()}
    print(tally.summary(), file=sys.stderr)

    text, skipped = None, Tally(raw.parent)
    if corpus.sources("monolingual"):
        held_out = {part: list(_keys_of(each.values())) for part, each in sets.items()}
        text = clean_monolingual(corpus, config, raw, sentences, held_out, skipped)
        counts |= {"monolingual": len(text), "monolingual_skipped": skipped.counts()}
        read = f"{skipped.pairs:,} monolingual sentences read"
        print(*skipped.notes, *skipped.reasons(), read, sep="\n", file=sys.stderr)
    print(*_outcome(counts), sep="\n", file=sys.stderr)
    directions, kept = corpus.directions, cleaner.kept
    return Cleaned(
        directions, by_role["in_domain"], sets, counts, tally, kept, parts, text, skipped
    )


class _Cleaner:
    """Reads and filters groups of sources, and keeps one account of them all."""

    def __init__(self, corpus: CorpusConfig, config: CleanConfig, raw: Path) -> None:
        self.directions, self.config, self.raw = corpus.directions, config, raw
        self.tally, self.kept = Tally(raw.parent), Tally(raw.parent)
        self.paragraphs = self.from_paragraphs = self._size = 0
        self.reasons: dict[str, None] = {}  # for which pairs are dropped, in order

    def load(self, groups: Iterable[list[Source]]) -> Spool:
        """The pairs of all the groups, with the number of their own in the column `group`."""
        pairs = Spool(self.raw.parent)
        for number, sources in enumerate(groups):
            rows = read_sources(sources, self.directions, self.tally, partial(copy_of, self.raw))
            for chunk in to_chunks(rows, self.directions):
                self._size += sum(int(chunk[f"{side}_bytes"].sum()) for side in SIDES)
                _check_limits(self.tally.pairs, self._size)
                pairs.append(chunk.assign(group=np.int16(number)))
        return pairs

    def filter(
        self, groups: Iterable[list[Source]], sets: dict[str, Sets]
    ) -> tuple[Selection, Spool, Spool]:
        """The pairs to keep, which overlap none of the `sets`; and `_examine`'s results for all."""
        pairs = self.load(groups)
        rows_read = len(pairs)
        pairs, paragraphs = _split_paragraphs(pairs, self.config)
        self.paragraphs += paragraphs
        self.from_paragraphs += len(pairs) - rows_read + paragraphs

        findings, keys = _examine_all(pairs, Filters.fit(pairs, self.directions, self.config))
        faults, keep = _faults(findings, keys, sets), np.ones(len(pairs), bool)
        for reason, faulty in faults.items():
            if self.config.drops(reason):
                self.reasons[reason] = None
                _list_rows(Selection(pairs, keep & faulty), reason, self.tally)
                keep &= ~faulty
        for reason, faulty in faults.items():
            _list_rows(Selection(pairs, keep & faulty), reason, self.kept)
        return Selection(pairs, keep), findings, keys


def _hold_out(
    pairs: Selection, findings: Spool, keys: Spool, sets: dict[str, Sets], config: CleanConfig
) -> np.ndarray:
    """Fill the `sets` that were not given with some of the pairs. Returns the mask of the rest."""
    keep, train = pairs.where, pairs.where.copy()
    if not all(sets.values()):
        groups = split.find_groups(keys, keep)
        hashes, directions = findings.column("pair_hash")[keep], pairs.column("direction")
        for part, chosen in split.held_out(hashes, directions, groups, config).items():
            if not sets[part]:
                where = keep.copy()
                where[keep] = chosen
                sets[part] = {None: Selection(pairs.spool, where)}
                train &= ~where
    return train


def _parts(
    role: str, weights: Iterable[float | None], pairs: Selection
) -> Iterator[tuple[Part, Selection]]:
    for number, weight in enumerate(weights):
        if own := Selection(pairs.spool, pairs.where & (pairs.spool.column("group") == number)):
            yield Part(role, len(own), weight), own


def _check_limits(pairs: int, size: int = 0) -> None:
    if pairs > MAX_PAIRS or size > MAX_TEXT_BYTES:
        raise UserError(
            f"the corpus is past the limit of {MAX_PAIRS:,} pairs (each direction counts) or "
            f"{MAX_TEXT_BYTES // 10**9} GB of sentences: give a part of it"
        )


def _split_paragraphs(pairs: Spool, config: CleanConfig) -> tuple[Spool, int]:
    lengths = pairs.chunks("source_characters", "target_characters")
    if not any(too_long(chunk, config).any() for chunk in lengths):
        return pairs, 0
    result, paragraphs = Spool(pairs.folder), 0
    work = partial(split_paragraphs, config=config, usual=usual_ratios(pairs))
    for chunk, count in map_chunks(work, pairs):
        result.append(chunk)
        paragraphs += count
        _check_limits(len(result))
    return result, paragraphs


def _examine_all(pairs: Spool, filters: Filters) -> tuple[Spool, Spool]:
    findings, keys = Spool(pairs.folder), Spool(pairs.folder)
    for found, their_keys in map_chunks(partial(_examine, filters), pairs):
        findings.append(found)
        keys.append(their_keys)
    return findings, keys


def _examine(filters: Filters, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A chunk's faults and two hashes for each pair, and its `sentence_keys`."""
    pairs = with_hashes(pairs)
    exact = pd.util.hash_pandas_object(pairs[[*SIDES, "direction"]], index=False, categorize=False)
    # The sum wraps around, and is the same in both directions.
    hashes = {"exact_hash": exact, "pair_hash": pairs["source_hash"] + pairs["target_hash"]}
    return pd.DataFrame(hashes | filters.find_faults(pairs)), sentence_keys(pairs)


def _faults(findings: Spool, keys: Spool, sets: dict[str, Sets]) -> dict[str, np.ndarray]:
    """For each reason, which rows have that fault. A row is reported under its first."""
    faults = {"duplicate": split.repeated(findings.column("exact_hash"))}
    faults |= {name: findings.column(name) for name in findings.names if "_hash" not in name}
    for part, given in sets.items():
        if given:
            faults[f"overlaps {part}"] = found = np.zeros(len(findings), bool)
            found[overlapping(keys.chunks(), _keys_of(given.values()))] = True
    return faults


def _shared(pairs: Selection, sets: Sets) -> int:
    """How many of the pairs share a sentence with one of the sets."""
    return len(pd.unique(overlapping(_keys_of([pairs]), _keys_of(sets.values()))))


def _keys_of(sets: Iterable[Selection]) -> Iterator[pd.DataFrame]:
    for chunk in chain.from_iterable(each.chunks(*SIDES) for each in sets):
        yield sentence_keys(with_hashes(chunk), MIN_BYTES_GIVEN)


def _list_rows(pairs: Selection, reason: str, tally: Tally) -> None:
    for file, line, *texts in pairs.rows("file", "line", *SIDES):
        tally.skip(file, line, reason, texts)


def _check_directions(corpus: CorpusConfig, kept: list[Selection], tally: Tally) -> None:
    numbers = {number for pairs in kept for number in pd.unique(pairs.column("direction"))}
    for number, (source, target) in enumerate(corpus.directions):
        if number not in numbers:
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
    sizes += [f"{x} {counts[x]:,}" for x in ("general", "dictionary", "monolingual") if x in counts]
    yield ", ".join(sizes)
    if not counts["dev"] and not counts["test"]:
        yield (
            f"Nothing is held out. That takes at least {split.MIN_PAIRS} pairs, "
            "which differ in more than their numbers."
        )
    if shared := counts["test_pairs_overlapping_dev"]:
        yield f"warning: {shared:,} test pairs share a sentence with dev"
