"""A study's tables and pictures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from attnmt.common.languages import base_language
from attnmt.evaluation.canvas import canvas
from attnmt.evaluation.charts import draw_lengths, label_points
from attnmt.evaluation.examples import attention_of, for_heat_maps
from attnmt.evaluation.heatmap import draw_attention
from attnmt.evaluation.markdown import markdown_table, markdown_text
from attnmt.evaluation.sentences import group_references
from attnmt.params import StudiesConfig
from attnmt.studies.outcome import Outcome
from attnmt.studies.plan import STUDIES
from attnmt.studies.seeds import draw_scores, lead, summarise

# Each variant's outcomes, one for each seed.
type Outcomes = Mapping[str, Sequence[Outcome]]

HEAT_MAP_SENTENCES = 2


def write_up(study: str, outcomes: Outcomes, folder: Path) -> str:
    """Fill `folder`, and return the text of its report.md."""
    runs = [(name, each) for name, group in outcomes.items() for each in group]
    table = pd.DataFrame({study: name} | each.row() for name, each in runs)
    table.to_csv(folder / "table.csv", index=False)
    scores = pd.DataFrame([each.bleu_by_set() for _, each in runs], index=table[study])
    seeded = len(runs) > len(outcomes)
    blocks = [f"# Study: {study}"]
    blocks += (
        _means(table, scores, folder) if seeded else [markdown_table(table.drop(columns="seed"))]
    )
    blocks += _notes(runs, scores)
    if seeded or study not in STUDIES:
        draw_scores(scores, folder / "scores.png")

    first = {name: group[0] for name, group in outcomes.items()}
    if study == "size":
        _draw_sizes(table, folder / "bleu_by_size.png")
    elif study == "attention":
        blocks += _by_length(outcomes, folder / "bleu_by_length.png")
        _draw_heat_maps(first, folder / "attention.png")
        blocks += [
            f"The model `{name}` has no attention, so it has no heat maps."
            for name, outcome in first.items()
            if not outcome.bundle.model.attends
        ]
    blocks += _translations(first)
    text = "\n\n".join(blocks)
    (folder / "report.md").write_text(text + "\n", encoding="utf-8")
    return text


def _means(table: pd.DataFrame, scores: pd.DataFrame, folder: Path) -> list[str]:
    summary = summarise(scores.assign(**{"test chrF": table["chrF"].to_numpy()}))
    summary.set_axis([" ".join(pair) for pair in summary], axis=1).round(3).to_csv(
        folder / "means.csv"
    )
    shown = (
        table.groupby(table.columns[0], sort=False)[["parameters", "seconds"]].mean().astype(int)
    )
    for name in summary.columns.unique(0):
        shown[name] = [f"{mean:.2f} ± {std:.2f}" for mean, std in summary[name].to_numpy()]
    seeds = len(table) // len(summary)
    return [markdown_table(shown.reset_index()), f"Mean ± standard deviation of {seeds} seeds."]


def _notes(runs: Sequence[tuple[str, Outcome]], scores: pd.DataFrame) -> list[str]:
    notes = []
    differing = [
        split
        for split in ("dev", "test")
        if len({each.bundle.data[split]["sha256"] for _, each in runs}) > 1
    ]
    if differing:
        notes.append(
            f"The {' and '.join(differing)} sets differ between these experiments, so their scores "
            "do not compare. Sets of your own, in corpus.dev and corpus.test, stay the same."
        )
    if "dev" not in differing and scores.index.nunique() > 1:
        # A choice that is made on a test set would spoil it.
        dev = scores.filter(regex="^dev ").dropna(axis="columns")
        notes += [markdown_text(lead(dev[name])) for name in dev]
    if not all(each.scores["held_out"] for _, each in runs):
        notes.append("There are no held-out test pairs. These scores mean nothing.")
    elif any(each.health["toy"] for _, each in runs):
        notes.append("There are toy models among these, whose scores say nothing of real text.")
    for _, each in runs:
        notes += [f"`{each.experiment}` is broken. {fault}" for fault in each.health["faults"]]
    return notes


def _by_length(outcomes: Outcomes, path: Path) -> list[str]:
    lengths = {
        name: group[0].lengths.assign(bleu=sum(each.lengths["bleu"] for each in group) / len(group))
        for name, group in outcomes.items()
    }
    draw_lengths(lengths, path)
    table = next(iter(lengths.values())).drop(columns="bleu")
    table = table.assign(**{name: each["bleu"] for name, each in lengths.items()})
    return ["## BLEU by sentence length", markdown_table(table)]


def _translations(outcomes: Mapping[str, Outcome]) -> list[str]:
    params = next(iter(outcomes.values())).params
    sentences = params.studies.sentences
    if sentences == StudiesConfig().sentences and base_language(params.corpus.source_lang) != "es":
        return ["To see translations, put sentences of your source language in studies.sentences."]
    table = pd.DataFrame({"source": sentences})
    for name, each in outcomes.items():
        table[name] = each.translator().translate(sentences, to=each.params.corpus.target_lang)
    return ["## Translations", markdown_table(table)] if sentences else []


def _draw_sizes(table: pd.DataFrame, path: Path) -> None:
    points = table.groupby("pairs")[["BLEU", "±"]].mean()
    bleu, margin = points["BLEU"], points["±"]
    with canvas(path, (7, 3.9)) as figure:
        axes = figure.add_subplot()
        axes.fill_between(points.index, bleu - margin, bleu + margin, alpha=0.12)
        axes.plot(bleu, marker="o")
        label_points(axes, bleu)
        axes.set_xticks(points.index, [f"{pairs:,}" for pairs in points.index])
        axes.margins(x=0.08, y=0.15)
        axes.set(title="BLEU by training data, with its 95% interval", xlabel="training pairs")


def _draw_heat_maps(outcomes: Mapping[str, Outcome], path: Path) -> None:
    """A row for each of a few dev sentences, and a column for each model that attends."""
    models = {name: outcome.translator() for name, outcome in outcomes.items()}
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
