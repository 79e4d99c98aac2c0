"""A version's model card, in Markdown."""

from collections.abc import Mapping

from attnmt.common.credentials import redact
from attnmt.common.languages import language_name
from attnmt.tracking.lineage import ARCHIVE
from attnmt.tracking.outputs import Outputs

CARD = "MODEL_CARD.md"
METRICS = {"bleu": "BLEU", "bleu_one_reference": "BLEU, one reference", "chrf": "chrF"}


def model_card(outputs: Outputs, tags: Mapping[str, str]) -> str:
    sections = {
        "Model": _model(outputs, tags),
        "Data": _data(outputs),
        "Scores": _scores(outputs),
        "Known limits": _limits(outputs),
        "Lineage": _lineage(tags),
    }
    return "\n".join(
        f"### {title}\n\n" + "".join(f"- {line}\n" for line in lines)
        for title, lines in sections.items()
    )


def _code(value: object) -> str:
    """A user's words as a code span, inside which Markdown reads no markup."""
    return "`" + " ".join(redact(str(value)).replace("`", "'").split()) + "`"


def _model(outputs: Outputs, tags: Mapping[str, str]) -> list[str]:
    model = outputs.bundle.model
    lines = [
        f"Translates {language_name(source)} ({source}) to {language_name(target)} ({target})"
        for source, target in outputs.bundle.directions
    ]
    lines.append(
        f"Cell {_code(model.cell)}, width {model.width}, attention {_code(model.attention)}, "
        f"units {_code(outputs.bundle.units)}; searched with {_code(outputs.decoding)}"
    )
    if "parent.ref" in tags:
        parent = tags.get("parent.version", tags["parent.ref"])
        lines.append(f"Fine-tuned from {_code(parent)}, whose data and licence also apply")
    return lines


def _data(outputs: Outputs) -> list[str]:
    corpus = outputs.corpus
    return [
        f"Source: {_code(corpus.source)}",
        f"Licence: {_code(corpus.licence) if corpus.licence else 'not stated'}",
        *(
            f"{split}: {facts['pairs']:,} pairs, SHA-256 {_code(facts['sha256'])}"
            for split, facts in outputs.bundle.data.items()
        ),
    ]


def _scores(outputs: Outputs) -> list[str]:
    scores = outputs.scores
    lines = [f"On {scores['sentences']:,} sentences, with 95% intervals"]
    for key, title in METRICS.items():
        margin = f" ± {scores[f'{key}_ci']:.1f}" if f"{key}_ci" in scores else ""
        lines.append(f"{title}: {scores[key]:.1f}{margin} {_code(outputs.signatures[key])}")
    for direction, each in scores.get("directions", {}).items():
        lines.append(f"{direction}: BLEU {each['bleu']:.1f}, chrF {each['chrf']:.1f}")
    return lines


def _limits(outputs: Outputs) -> list[str]:
    bundle = outputs.bundle
    lines = [
        "It knows only text like its corpus, whose mistakes and biases it repeats. "
        "Other text will score lower.",
        "It translates each sentence alone, and a wrong translation can read well. "
        "Have a person check whatever matters.",
        "Typing without accents, capitals or full stops, or in capitals, changes BLEU by "
        f"{-outputs.scores['robustness_loss']:+.1f} at worst.",
    ]
    if not outputs.scores["held_out"]:
        lines.append("No sentences were held out, so the scores mean nothing.")
    if "synthetic" in [p for s in outputs.corpus.sources("train") for p in s.places]:
        lines.append("The corpus is synthetic: the scores say nothing about real text.")
    if bundle.units == "words":
        lines.append("A word outside its vocabulary is an unknown token.")
    if not bundle.model.attends:
        lines.append("It has no attention, so it gives no alignments or heat maps.")
    return lines


def _lineage(tags: Mapping[str, str]) -> list[str]:
    lines = [f"Model id: {_code(tags['model_id'])}"]
    lines.append(f"attnmt {tags['attnmt.version']}, translating with code {_code(tags['code'])}")
    if commit := tags.get("git.commit"):
        changes = ", with uncommitted changes" if tags["git.dirty"] == "True" else ""
        lines.append(f"Git commit: {_code(commit)}{changes}")
    lines.append(
        f"Exact code, params and data hashes: {_code(ARCHIVE)}, among this version's files"
    )
    return lines
