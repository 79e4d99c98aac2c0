"""The sets that two models are compared on. Each is kept apart, and so is each direction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt.common.pairs import Pair, read_pairs
from attnmt.evaluation.sentences import one_reference, rows_by

if TYPE_CHECKING:
    from attnmt.model.bundle import Bundle


@dataclass(frozen=True)
class PairSet:
    """Pairs that are scored together. The first of the `names` is shown, and any selects it."""

    names: tuple[str, ...]
    pairs: list[Pair]

    @property
    def name(self) -> str:
        return self.names[0]

    def by_direction(self) -> list[PairSet]:
        """The set itself, or one such as dev/es-en for each of its directions."""
        directions = rows_by(row.direction for row in one_reference(self.pairs))
        if len(directions) < 2:
            return [self]
        return [
            PairSet((f"{self.name}/{direction}", *self.names), [self.pairs[row] for row in rows])
            for direction, rows in directions.items()
        ]


def dev_sets(
    models: Mapping[str, Bundle], named: Mapping[str, Mapping[str, Path]]
) -> list[PairSet]:
    """The distinct sets among the `named` ones, which are by owner, and the models' own.

    A model's own set is called `dev` if all models share it, and otherwise as in `champion-dev`.
    A name that an earlier owner has for other pairs gets its owner in front too. A direction that
    one of the models lacks is left out.
    """
    own = {f"{owner}-dev": bundle.dev() for owner, bundle in models.items()}
    entries = [
        (owner, name, list(read_pairs(path)))
        for owner, files in named.items()
        for name, path in files.items()
    ]
    if len(set(map(frozenset, own.values()))) == 1:
        entries.append(("shared", "dev", next(iter(own.values()))))
    entries += [("own", name, pairs) for name, pairs in own.items()]

    found: dict[frozenset[Pair], PairSet] = {}
    for owner, name, pairs in entries:
        same = found.get(key := frozenset(pairs), PairSet((), pairs))
        if any(name in other.names for other in found.values() if other is not same):
            name = f"{owner}-{name}"
        found[key] = PairSet((*same.names, name), same.pairs)
    parts = [part for each in found.values() if each.pairs for part in each.by_direction()]
    return [
        part
        for part in parts
        if all(part.pairs[0][2:] in bundle.directions for bundle in models.values())
    ]


def seen_sources(bundles: Sequence[Bundle], pairs: Sequence[Pair]) -> set[str]:
    """The sources that a model was trained on, or any of whose translations it was."""
    return {
        pair.source
        for bundle in bundles
        if pairs
        for pair, seen in zip(pairs, bundle.seen(pairs), strict=True)
        if seen
    }


def unseen_pairs(first: Bundle, second: Bundle, pairs: Sequence[Pair]) -> list[Pair]:
    """The distinct pairs, in a direction of both models, whose sentence neither has trained on."""
    shared = set(first.directions) & set(second.directions)
    pairs = sorted({pair for pair in pairs if (pair.source_lang, pair.target_lang) in shared})
    seen = seen_sources([first, second], pairs)
    return [pair for pair in pairs if pair.source not in seen]


def languages(bundle: Bundle) -> str:
    return ", ".join(f"{source} to {target}" for source, target in bundle.directions)
