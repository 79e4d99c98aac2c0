"""Evaluate a model on a project's test set, and write everything down."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from attnmt.common.files import write_json
from attnmt.common.pairs import Pair
from attnmt.evaluation.charts import draw_curves, draw_lengths
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.examples import attention_of, best_and_worst, draw_examples, for_heat_maps
from attnmt.evaluation.heatmap import draw_attention
from attnmt.evaluation.lengths import bleu_by_length
from attnmt.evaluation.markdown import markdown_table
from attnmt.evaluation.scores import Scored, score
from attnmt.evaluation.sentences import select_pairs

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator

NO_ATTENTION = "This model has no attention, so there are no heat maps."


def write_report(
    translator: FolderTranslator, data: Path, config: EvaluateConfig, reports: Path
) -> str:
    """Fill `reports` from the splits in `data`, and return a few lines that sum it up."""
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

    named = {"test": figures} | figures.get("directions", {})
    lines = [*(_summary(name, each) for name, each in named.items()), *notes]
    tables = [f"## {name}\n\n{markdown_table(rows)}" for name, rows in examples.items()]
    text = "\n\n".join(["# Evaluation", *lines, *tables])
    (folder / "report.md").write_text(text + "\n", encoding="utf-8")
    figures |= {"held_out": int(selection.held_out), "left_out": selection.left_out}
    for name, content in {"signatures": scored.signatures(), "scores": figures}.items():
        write_json(reports / f"{name}.json", content)
    return "\n".join(lines)


def _summary(name: str, figures: dict[str, Any]) -> str:
    return (
        "{name}: BLEU {bleu:.1f} ± {bleu_ci:.1f} ({bleu_one_reference:.1f} with one reference) "
        "and chrF {chrf:.1f} ± {chrf_ci:.1f} on {sentences:,} sentences; "
        "noisy typing costs {robustness_loss:.1f} BLEU; "
        "the bare network scores {bleu_bare_network:.1f}."
    ).format(name=name, **figures)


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
        draw_attention(panels, path)
