"""Evaluate a model on a project's held-out sets, and write everything down."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from attnmt.common.files import write_json
from attnmt.common.pairs import Pair, named_sets, read_pairs
from attnmt.evaluation.charts import draw_curves, draw_lengths
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.examples import attention_of, best_and_worst, draw_examples, for_heat_maps
from attnmt.evaluation.forgetting import compare_domains
from attnmt.evaluation.health import check_health
from attnmt.evaluation.heatmap import draw_attention
from attnmt.evaluation.lengths import bleu_by_length
from attnmt.evaluation.markdown import markdown_table
from attnmt.evaluation.scores import Scored, score
from attnmt.evaluation.sentences import new_to_parent, select_pairs
from attnmt.evaluation.system import HEALTH

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator

NO_ATTENTION = "This model has no attention, so there are no heat maps."
# Where scores.json and signatures.json keep each split's named sets.
SET_KEYS = {"test": "sets", "dev": "dev_sets"}


def write_report(
    translator: FolderTranslator,
    data: Path,
    config: EvaluateConfig,
    reports: Path,
    parent: FolderTranslator | None = None,
) -> str:
    """Fill `reports` from the splits in `data`, and return a few lines that sum it up.

    A fine-tuned model is also compared with its `parent`.
    """
    selection = select_pairs(translator.bundle, data)
    scored = score(translator, selection.pairs, config.tokenizer)
    figures = scored.figures(config.resamples)
    notes = selection.notes()

    folder = reports / "evaluation"
    folder.mkdir(parents=True, exist_ok=True)
    _write_translations(scored, folder / "translations.tsv")
    lengths = bleu_by_length(scored.sentences, scored.bleu)
    lengths.to_csv(folder / "bleu_by_length.csv", index=False)
    draw_lengths({"test": lengths}, folder / "bleu_by_length.png")
    draw_curves(pd.DataFrame(translator.bundle.history()), folder / "curves.png")
    if examples := best_and_worst(scored, config.examples):
        draw_examples(examples, folder / "examples.png")
    if translator.bundle.model.attends:
        _draw_heat_maps(translator, scored, config.heat_maps, folder / "attention.png")
    else:
        notes.append(NO_ATTENTION)

    first = next(iter(named_sets(data, "test")), None) if selection.held_out else None
    lines = _summary(f"test {first}" if first else "test", figures)
    figures |= {"held_out": int(selection.held_out), "left_out": selection.left_out}
    signatures: dict[str, Any] = scored.signatures()
    for split, key in SET_KEYS.items():
        for name, path in named_sets(data, split).items():
            pairs = list(read_pairs(path))
            if not (unseen := new_to_parent(translator.bundle, pairs)):
                notes.append(f"{split} {name} is not scored, as a parent or teacher saw all of it.")
                continue
            done = (split, name) == ("test", first)
            each = scored if done else score(translator, unseen, config.tokenizer, probe=False)
            own = each.figures(config.resamples) | {"left_out": len(pairs) - len(unseen)}
            figures.setdefault(key, {})[name] = own
            signatures.setdefault(key, {})[name] = each.signatures()
            if not done:
                _write_translations(each, folder / f"translations-{split}-{name}.tsv")
                lines += _summary(f"{split} {name}", own)

    # Promotion rests on this check, so it reads the test set only if there is no dev set.
    held_out = translator.bundle.dev() or (selection.pairs if selection.held_out else [])
    health = check_health(translator, held_out)
    write_json(folder / HEALTH.name, asdict(health))
    lines += [*notes, *health.lines()]
    if parent and len(domains := compare_domains(parent, translator, config)):
        lines.append(
            f"Against the parent, on its domain and the new one:\n\n{markdown_table(domains)}"
        )
        keys = {"parent BLEU": "parent_bleu", "BLEU": "bleu", "parent chrF": "parent_chrf"}
        by_domain = domains.set_index("domain").rename(columns=keys | {"chrF": "chrf"})
        figures["domains"] = by_domain[[*keys.values(), "chrf"]].round(2).to_dict("index")
    tables = [f"## {name}\n\n{markdown_table(rows)}" for name, rows in examples.items()]
    text = "\n\n".join(["# Evaluation", *lines, *tables])
    (folder / "report.md").write_text(text + "\n", encoding="utf-8")
    for name, content in {"signatures": signatures, "scores": figures}.items():
        write_json(reports / f"{name}.json", content)
    return "\n".join(lines)


def _summary(name: str, figures: dict[str, Any]) -> list[str]:
    """A line for the set, and one for each of its directions if it has several."""
    line = "BLEU {bleu:.1f} ± {bleu_ci:.1f} ({bleu_one_reference:.1f} with one reference) "
    line += "and chrF {chrf:.1f} ± {chrf_ci:.1f} on {sentences:,} sentences."
    if figures.get("left_out"):
        line += " Pairs left out, as a parent or teacher saw them: {left_out:,}."
    if "robustness_loss" in figures:
        loss = round(figures["robustness_loss"], 1)
        line += " The network alone, without the handling of text, scores {bleu_bare_network:.1f}."
        line += " Typing without accents or full stops, in lower case or capitals, costs "
        line += f"up to {loss} BLEU." if loss > 0 else "nothing."
    lines = [f"{name}: {line.format(**figures)}"]
    for direction, each in figures.get("directions", {}).items():
        lines += _summary(f"{name}, {direction}", each)
    return lines


def _write_translations(scored: Scored, path: Path) -> None:
    """A split's format, pair for pair, with the model's translation as one more column."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(*Pair._fields, "translation", sep="\t", file=file)
        for pair, output in zip(scored.pairs, scored.pair_outputs, strict=True):
            print(*pair, output, sep="\t", file=file)


def _draw_heat_maps(translator: FolderTranslator, scored: Scored, count: int, path: Path) -> None:
    panels = [
        (f"{sentence.source_lang} → {sentence.target_lang}", attention)
        for sentence in for_heat_maps(scored.sentences, count)
        if (attention := attention_of(translator, sentence))
    ]
    if panels:
        draw_attention(panels, path, per_row=2, fit_page=True)
