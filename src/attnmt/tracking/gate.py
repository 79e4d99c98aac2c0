"""The evidence for a promotion: both models, afresh, on dev sentences that neither has seen."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from attnmt.common.pairs import Pair
from attnmt.evaluation.significance import Comparison, Difference, compare

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator
    from attnmt.model.bundle import Bundle


@dataclass(frozen=True)
class Verdict:
    passed: bool
    text: str


def unseen_pairs(first: Bundle, second: Bundle, pairs: list[Pair]) -> list[Pair]:
    """The distinct pairs, in a direction of both models, whose sentence neither has trained on."""
    shared = set(first.directions) & set(second.directions)
    pairs = sorted({pair for pair in pairs if (pair.source_lang, pair.target_lang) in shared})
    if not pairs:
        return []
    seen = first.seen(pairs) | second.seen(pairs)
    # One known translation spoils the sentence for its other translations too.
    leaked = {pair.source for pair, known in zip(pairs, seen, strict=True) if known}
    return [pair for pair in pairs if pair.source not in leaked]


def judge(champion: FolderTranslator, candidate: FolderTranslator, min_sentences: int) -> Verdict:
    """Pass a candidate whose BLEU is significantly better, and chrF not significantly worse."""
    old, new = champion.bundle, candidate.bundle
    if set(old.directions) != set(new.directions):
        return Verdict(False, f"it translates {languages(new)}, and the champion {languages(old)}")
    pairs = unseen_pairs(old, new, old.dev() + new.dev())
    if (count := len({(pair.source, pair.target_lang) for pair in pairs})) < min_sentences:
        return Verdict(
            False,
            f"only {count} dev sentences are new to both models, "
            f"and register.min_sentences asks for {min_sentences}",
        )
    return verdict(compare(champion, candidate, pairs))


def verdict(comparison: Comparison) -> Verdict:
    bleu, chrf = comparison.bleu, comparison.chrf
    if bleu.worse or chrf.worse:
        finding = "significantly worse"
    else:
        finding = "significantly better" if bleu.better else "not significantly better"
    return Verdict(
        bleu.better and not chrf.worse,
        f"{finding} on {comparison.sentences:,} dev sentences that neither was trained on: "
        f"BLEU {describe(bleu)}, chrF {describe(chrf)}",
    )


def describe(difference: Difference) -> str:
    return (
        f"{difference.first:.1f} to {difference.second:.1f} ({difference.gain:+.2f}, "
        f"95% interval {difference.low:+.2f} to {difference.high:+.2f})"
    )


def languages(bundle: Bundle) -> str:
    return ", ".join(f"{source} to {target}" for source, target in bundle.directions)
