"""Counts the corpus's profile, which translating needs and training does not."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from attnmt.common.pairs import part_numbers, read_pairs, read_parts
from attnmt.inference.numbers import learn_verbatim
from attnmt.inference.profile import Profile
from attnmt.text.cooccurrence import count_cooccurrence, incidence
from attnmt.text.ids import Ids
from attnmt.text.symbols import FIRST_PLACEHOLDER, PLACEHOLDERS
from attnmt.text.tokenizer import Tokenizer

_TOKENS_TO_COUNT = 2_000_000
_TRANSLATIONS = 8
# A source token is reliably translated if one of its translations is in this share of its pairs.
_RELIABLE, _LEAST_PAIRS = 0.95, 20


def learn_profile(train: Path, tokenized: Path) -> Profile:
    """Count evenly spaced pairs of the file `train`, whose token ids are in `tokenized`."""
    tokenizer = Tokenizer.load(tokenized)
    source, target = Ids(tokenized / "train.source"), Ids(tokenized / "train.target")
    parts = read_parts(train.parent)
    end = 2 * sum(part.pairs for part in parts)  # Back-translated pairs come after these.
    step = 1 + int(source.lengths[:end:2].sum() + target.lengths[:end:2].sum()) // _TOKENS_TO_COUNT
    sampled = islice(zip(read_pairs(train), part_numbers(parts), strict=True), 0, None, step)
    pairs = [pair for pair, part in sampled if parts[part].role != "dictionary"]
    rows = np.arange(0, end, 2 * step)
    sources = incidence(source.joined(rows), source.lengths[rows], len(tokenizer.source))
    targets = incidence(target.joined(rows), target.lengths[rows], len(tokenizer.target))

    counts = count_cooccurrence(sources, targets)
    dice = 2 * counts.both / (counts.with_source + counts.with_target)
    # A translation is far commoner with its source token than without, unlike "the".
    likely = (counts.both > 1) & (
        counts.both * len(rows) > 2 * counts.with_source * counts.with_target
    )
    order = np.flatnonzero(likely)[np.lexsort((-dice[likely], counts.source[likely]))]
    owners = counts.source[order]
    best = order[np.arange(len(order)) - np.searchsorted(owners, owners) < _TRANSLATIONS]
    translations: list[tuple[list[int], list[float]]] = [([], []) for _ in range(sources.shape[1])]
    for token, other, score in zip(
        *(x[best].tolist() for x in (counts.source, counts.target, dice)), strict=True
    ):
        translations[token][0].append(other)
        translations[token][1].append(round(score, 2))

    by_source, by_target = sources.tocsc(), targets.tocsc()
    reliable = []
    for token in range(FIRST_PLACEHOLDER + len(PLACEHOLDERS), len(translations)):
        with_token = by_source.indices[by_source.indptr[token] : by_source.indptr[token + 1]]
        if len(with_token) >= _LEAST_PAIRS:
            covered = np.zeros(len(rows), bool)
            for other in translations[token][0]:
                covered[
                    by_target.indices[by_target.indptr[other] : by_target.indptr[other + 1]]
                ] = True
            reliable += [token] * bool(covered[with_token].mean() >= _RELIABLE)
    return replace(
        Profile.learn(pairs, tokenizer.directions),
        verbatim_numbers=learn_verbatim(pairs),
        translations=translations,
        reliable=reliable,
    )
