"""Any number of systems on one set: the figures of `attnmt evaluate`, as its JSON has them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attnmt.common.languages import language_name
from attnmt.common.pairs import Pair
from attnmt.corpus.identify import other_language
from attnmt.corpus.preprocessed import is_escaped, is_tokenised
from attnmt.errors import UserError
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.metrics import Result, score_outputs
from attnmt.evaluation.sentences import group_references, one_reference, translate_sentences
from attnmt.evaluation.sets import PairSet, seen_sources
from attnmt.evaluation.significance import FEWEST_SENTENCES, Difference, differences

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator


@dataclass(frozen=True)
class System:
    """A `model`, or else a translation of each pair of the set."""

    name: str
    model: FolderTranslator | None = None
    translations: Sequence[str] = ()


def evaluate_systems(
    systems: Sequence[System],
    data: PairSet,
    config: EvaluateConfig,
    *,
    grouped: bool = False,
    unseen: bool = False,
) -> dict[str, Any]:
    """Score each system on a set of one direction, and test each against the first.

    If `grouped`, pairs that share a source are one sentence with several references. If `unseen`,
    those that any of the models was trained on are left out.
    """
    seen = [seen_sources([s.model.bundle] if s.model else [], data.pairs) for s in systems]
    left_out = set().union(*seen) if unseen else set()
    rows = [row for row, pair in enumerate(data.pairs) if pair.source not in left_out]
    if not (pairs := [data.pairs[row] for row in rows]):
        raise UserError(f"no sentence of {data.name} is new to every model")
    sentences = one_reference(pairs)
    if grouped:
        sentences = group_references(pairs)
        first_rows = {data.pairs[row].source: row for row in reversed(rows)}
        rows = [first_rows[sentence.source] for sentence in sentences]

    results: list[Result] = []
    entries: list[dict[str, Any]] = []
    for system, known in zip(systems, seen, strict=True):
        if system.model:
            outputs = translate_sentences(system.model, sentences)
        else:
            outputs = [system.translations[row] for row in rows]
        results.append(result := score_outputs(outputs, sentences, config.tokenizer))
        tests = differences(results[0], result, config.resamples) if entries else {}
        entries.append(
            {
                "name": system.name,
                **result.scores(config.resamples),
                "seen": sum(each.source in known for each in sentences) if system.model else None,
                "against_first": {name: _test(each) for name, each in tests.items()} or None,
            }
        )
    return {
        "name": data.name,
        "direction": sentences[0].direction,
        "sentences": len(sentences),
        "left_out": len(data.pairs) - len(pairs),
        "signatures": results[0].signatures(),
        "systems": entries,
        "notes": _notes(entries, results, pairs, grouped),
    }


def _test(difference: Difference) -> dict[str, Any]:
    figures = {name: round(getattr(difference, name), 2) for name in ("gain", "low", "high")}
    return figures | {"p": round(difference.p, 4), "verdict": difference.verdict}


def _notes(
    entries: list[dict[str, Any]], results: list[Result], pairs: list[Pair], grouped: bool
) -> list[str]:
    """What a reader must know before trusting the figures."""
    notes, count = [], len(results[0].sentences)
    tokenised = is_tokenised(pair.target for pair in pairs)
    if tokenised and "|tok:none|" in results[0].bleu.signature:
        notes.append("The references are tokenised already, so BLEU splits them at spaces only.")
    target = pairs[0].target_lang
    # The identifier may be wrong about these references, and then about good translations too.
    mistaken_for = other_language([pair.target for pair in pairs], target)
    for entry, result in zip(entries, results, strict=True):
        name = f"`{entry['name']}`"
        if (found := other_language(result.outputs, target)) and found != mistaken_for:
            notes.append(
                f"{name} is in {language_name(found)}, and the references are in "
                f"{language_name(target)}. Check the file, and --from and --to."
            )
        if entry["seen"]:
            notes.append(
                f"{name} was trained on the source or a reference of {entry['seen']:,} of the "
                f"{count:,} sentences, which flatters it. --unseen leaves them out."
            )
        if is_escaped(result.outputs):
            notes.append(f"{name} is escaped (&apos; and the like), and was unescaped for scoring.")
        if count >= FEWEST_SENTENCES and is_tokenised(result.outputs) != tokenised:
            form = "is not tokenised, and the references are"
            form = form if tokenised else "is tokenised, and the references are not"
            notes.append(f"{name} {form}, which lowers its BLEU.")
    if not grouped and (repeats := len(pairs) - len({pair.source for pair in pairs})):
        notes.append(
            f"Rows that repeat a source: {repeats:,}. With --all-references each source counts "
            "once, with all of its translations, as in the pipeline's `bleu`."
        )
    if count < FEWEST_SENTENCES:
        notes.append(f"Intervals and tests mean nothing on under {FEWEST_SENTENCES} sentences.")
    return notes
