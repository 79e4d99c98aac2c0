"""A study's tables and pictures."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from attnmt.common.languages import base_language
from attnmt.evaluation.canvas import canvas
from attnmt.evaluation.charts import draw_lengths, label_points
from attnmt.evaluation.examples import attention_of, for_heat_maps
from attnmt.evaluation.heatmap import draw_attention
from attnmt.evaluation.markdown import markdown_table
from attnmt.evaluation.sentences import group_references
from attnmt.params import Params, StudiesConfig
from attnmt.studies.outcome import Outcome

Outcomes = Mapping[str, Outcome]
HEAT_MAP_SENTENCES = 2


def write_up(study: str, outcomes: Outcomes, params: Params, folder: Path) -> str:
    """Fill `folder`, and return the text of its report.md."""
    table = pd.DataFrame({study: name} | outcome.row() for name, outcome in outcomes.items())
    table.to_csv(folder / "table.csv", index=False)
    blocks = [f"# Study: {study}", markdown_table(table), *_notes(outcomes)]
    if study == "size":
        _draw_sizes(table, folder / "bleu_by_size.png")
    else:
        lengths = {name: outcome.lengths for name, outcome in outcomes.items()}
        draw_lengths(lengths, folder / "bleu_by_length.png")
        by_length = next(iter(lengths.values())).drop(columns="bleu")
        by_length = by_length.assign(**{name: each["bleu"] for name, each in lengths.items()})
        blocks += ["## BLEU by sentence length", markdown_table(by_length)]
        _draw_heat_maps(outcomes, folder / "attention.png")
    blocks += _translations(outcomes, params)
    text = "\n\n".join(blocks)
    (folder / "report.md").write_text(text + "\n", encoding="utf-8")
    return text


def _notes(outcomes: Outcomes) -> list[str]:
    notes = []
    if len({each.translator.bundle.data["test"]["sha256"] for each in outcomes.values()}) > 1:
        notes.append("The corpus changed during the study, so these test sets differ.")
    if not all(each.scores["held_out"] for each in outcomes.values()):
        notes.append("There are no held-out test pairs. These scores mean nothing.")
    for name, outcome in outcomes.items():
        if not outcome.translator.bundle.model.attends:
            notes.append(f"The model `{name}` has no attention, so it has no heat maps.")
    return notes


def _translations(outcomes: Outcomes, params: Params) -> list[str]:
    sentences, corpus = params.studies.sentences, params.corpus
    if sentences == StudiesConfig().sentences and base_language(corpus.source_lang) != "es":
        return ["To see translations, put sentences of your source language in studies.sentences."]
    table = pd.DataFrame({"source": sentences})
    for name, outcome in outcomes.items():
        table[name] = outcome.translator.translate(sentences, to=corpus.target_lang)
    return ["## Translations", markdown_table(table)] if sentences else []


def _draw_sizes(table: pd.DataFrame, path: Path) -> None:
    points = table.drop_duplicates("pairs").set_index("pairs").sort_index()
    bleu, margin = points["BLEU"], points["±"]
    with canvas(path, (7, 3.9)) as figure:
        axes = figure.add_subplot()
        axes.fill_between(points.index, bleu - margin, bleu + margin, alpha=0.12)
        axes.plot(bleu, marker="o")
        label_points(axes, bleu)
        axes.set_xticks(points.index, [f"{pairs:,}" for pairs in points.index])
        axes.margins(x=0.08, y=0.15)
        axes.set(title="BLEU by training data, with its 95% interval", xlabel="training pairs")


def _draw_heat_maps(outcomes: Outcomes, path: Path) -> None:
    """A row for each of a few dev sentences, and a column for each model that attends."""
    models = {name: outcome.translator for name, outcome in outcomes.items()}
    dev = group_references(next(iter(models.values())).bundle.dev())
    attending = {name: model for name, model in models.items() if model.bundle.model.attends}
    panels = [
        (name, attention)
        for sentence in for_heat_maps(dev, HEAT_MAP_SENTENCES)
        for name, model in attending.items()
        if (attention := attention_of(model, sentence))
    ]
    if panels:
        draw_attention(panels, path, per_row=len(attending))
