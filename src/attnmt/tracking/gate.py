"""The evidence for a promotion: both models, afresh, on each dev set by itself."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt.errors import UserError
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.sets import PairSet, dev_sets, languages, unseen_pairs
from attnmt.evaluation.significance import Comparison, Difference, compare

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator

# A gain on fewer sentences than this is too little to promote on.
FEWEST_FOR_A_GAIN = 30


class UnknownSetError(UserError):
    """`--allow-loss` names a set that the gate does not have."""


@dataclass(frozen=True)
class Verdict:
    """The first line of `text` sums it up. `trade` lists the losses that alone stand in the way."""

    passed: bool
    text: str
    trade: tuple[str, ...] = ()


def judge(
    champion: FolderTranslator,
    candidate: FolderTranslator,
    named: Mapping[str, Mapping[str, Path]],
    config: EvaluateConfig,
    min_sentences: int,
    allow_loss: Collection[str] = (),
) -> Verdict:
    """Compare them on their own dev sets and the `named` ones, which are listed by owner."""
    old, new = champion.bundle, candidate.bundle
    if set(old.directions) != set(new.directions):
        return Verdict(False, f"it translates {languages(new)}, and the champion {languages(old)}.")
    sets = [
        PairSet(each.names, unseen_pairs(old, new, each.pairs))
        for each in dev_sets({"champion": old, "candidate": new}, named)
    ]
    if unknown := set(allow_loss).difference(*(each.names for each in sets)):
        raise UnknownSetError(
            f"--allow-loss: there is no dev set {min(unknown)}. "
            f"The sets are: {', '.join(each.name for each in sets) or 'none'}"
        )
    count = len({(pair.source, pair.target_lang) for each in sets for pair in each.pairs})
    if count < min_sentences:
        return Verdict(
            False,
            f"only {count} dev sentences are new to both models, "
            f"and register.min_sentences asks for {min_sentences}.",
        )
    results = {
        each.name: compare(champion, candidate, each.pairs, config) if each.pairs else None
        for each in sets
    }
    return verdict(results, [each.name for each in sets if set(each.names) & set(allow_loss)])


def verdict(results: Mapping[str, Comparison | None], allowed: Collection[str] = ()) -> Verdict:
    """Pass on a significant gain in one set's BLEU, if no loss on any set is left unaccepted."""
    judged = {name: result for name, result in results.items() if result}
    losses = [name for name, result in judged.items() if result.bleu.worse or result.chrf.worse]
    gains = [
        name
        for name, result in judged.items()
        if result.bleu.better and result.sentences >= FEWEST_FOR_A_GAIN and name not in losses
    ]
    barred = [name for name in losses if name not in allowed]
    accepted = [name for name in losses if name in allowed]
    findings = [
        *_on("significantly better", gains),
        *_on("significantly worse", barred),
        *_on("a loss accepted with --allow-loss", accepted),
    ]
    if not gains:
        findings.append("not significantly better on any dev set")
    elif not losses:
        findings.append("worse on none")
    lines = [f"{'; '.join(findings)}.", *(_row(name, each) for name, each in results.items())]
    return Verdict(bool(gains) and not barred, "\n".join(lines), tuple(losses if gains else ()))


def _on(finding: str, names: Sequence[str]) -> list[str]:
    return [f"{finding} on {', '.join(names)}"] if names else []


def _row(name: str, result: Comparison | None) -> str:
    if not result:
        return f"  {name}: not judged, as none of its sentences is new to both models."
    few = ", too few for a gain" * (result.sentences < FEWEST_FOR_A_GAIN)
    return (
        f"  {name}, {result.sentences:,} sentences new to both{few}: "
        f"BLEU {_describe(result.bleu)}, chrF {_describe(result.chrf)}."
    )


def _describe(difference: Difference) -> str:
    return (
        f"{difference.first:.1f} to {difference.second:.1f} ({difference.gain:+.2f}, "
        f"95% interval {difference.low:+.2f} to {difference.high:+.2f})"
    )
