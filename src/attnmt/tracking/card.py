"""A version's model card, in Markdown."""

from collections.abc import Mapping
from importlib.metadata import version as installed_version
from typing import Any

from attnmt.common.credentials import redact
from attnmt.common.languages import language_name
from attnmt.common.pairs import Directions, Part
from attnmt.tracking.lineage import ARCHIVE
from attnmt.tracking.methods import effects
from attnmt.tracking.outputs import Outputs

CARD = "MODEL_CARD.md"
METRICS = {"bleu": "BLEU", "bleu_one_reference": "BLEU, one reference", "chrf": "chrF"}


def model_card(outputs: Outputs, tags: Mapping[str, str]) -> str:
    sections = {
        "Model": _model(outputs, tags),
        "Data": _data(outputs, tags),
        "Scores": _scores(outputs) + effects(tags),
        "Known limits": _limits(outputs),
        "Lineage": _lineage(outputs, tags),
    }
    return f"{_summary(outputs)}\n\n" + "\n".join(
        f"### {title}\n\n" + "".join(f"- {line}\n" for line in lines)
        for title, lines in sections.items()
    )


def headline(directions: Directions, scores: Mapping[str, Any], decode: Mapping[str, Any]) -> str:
    """A card's first line, such as "es→en, BLEU 56.9, beam 5"."""
    parts = ["→".join(direction) for direction in directions]
    sets = {f" on {code_span(name)}": each for name, each in scores.get("sets", {}).items()}
    parts += [f"BLEU {each['bleu']:.1f}{on}" for on, each in (sets or {"": scores}).items()]
    parts.append("sampled" if decode.get("temperature") else f"beam {decode['beam']}")
    return ", ".join(parts)


def _summary(outputs: Outputs) -> str:
    """The headline, and a paragraph on each warning."""
    line = headline(outputs.bundle.directions, outputs.scores, outputs.decode.model_dump())
    warnings = outputs.warnings
    reasons = [f"**{key.capitalize()}:** {code_span(text)}" for key, text in warnings.items()]
    return "\n\n".join([": ".join([*map(str.capitalize, warnings), line]), *reasons])


def code_span(value: object) -> str:
    """A user's words as a code span, inside which Markdown reads no markup."""
    return "`" + " ".join(redact(str(value)).replace("`", "'").split()) + "`"


def _model(outputs: Outputs, tags: Mapping[str, str]) -> list[str]:
    model = outputs.bundle.model
    lines = [
        f"Translates {language_name(source)} ({source}) to {language_name(target)} ({target})"
        for source, target in outputs.bundle.directions
    ]
    lines.append(
        f"Encoder {code_span(model.encoder)}, decoder "
        f"{code_span(model.cell if model.decoder == 'recurrent' else model.decoder)}, "
        f"width {model.width}, "
        f"attention {code_span(model.attention)}, units {code_span(outputs.bundle.units)}; "
        f"searched with {code_span(outputs.decoding)}"
    )
    if "parent.ref" in tags:
        parent = tags.get("parent.version", tags["parent.ref"])
        lines.append(f"Fine-tuned from {code_span(parent)}, whose data and licence also apply")
    return lines


def _data(outputs: Outputs, tags: Mapping[str, str]) -> list[str]:
    corpus, data = outputs.corpus, outputs.bundle.data
    lines = [f"Source: {code_span(corpus.source)}"]
    if corpus.monolingual:
        lines.append(f"Monolingual text: {code_span(corpus.monolingual)}")
    lines.append(f"Licence: {code_span(corpus.licence) if corpus.licence else 'not stated'}")
    for name, facts in data.items():
        title = name.replace("_", "-")
        lines.append(f"{title}: {facts['pairs']:,} pairs, SHA-256 {code_span(facts['sha256'])}")
        if "made_by" in facts:
            makers = " and ".join(_maker(model, tags) for model in facts["made_by"])
            lines[-1] += f". Synthetic: {facts['synthetic']:,}, made by {makers}"
            lines[-1] += f". Rejected: {sum(facts['rejected'].values()):,}"
    if parts := data["train"].get("parts"):
        lines.append("Trained on " + "; ".join(Part(**part).describe() for part in parts))
    return lines


def _maker(model: Mapping[str, Any], tags: Mapping[str, str]) -> str:
    """A model that made synthetic pairs: its version or other name, its id and its dev BLEU."""
    role = next(key for key, value in tags.items() if value == model["id"]).removesuffix("model_id")
    given = code_span(tags.get(role + "version", model["ref"]))
    name = given if model["ref"] else "a reverse model trained on the same pairs"
    bleu = f", dev BLEU {model['dev_bleu']}" if "dev_bleu" in model else ""
    return f"{name} (id {code_span(model['id'][:12])}{bleu})"


def _scores(outputs: Outputs) -> list[str]:
    scores = outputs.scores
    first = " of the first test set" * ("sets" in scores)
    lines = [f"On {scores['sentences']:,} sentences{first}, with 95% intervals"]
    for key, title in METRICS.items():
        margin = f" ± {scores[f'{key}_ci']:.1f}" if f"{key}_ci" in scores else ""
        lines.append(f"{title}: {scores[key]:.1f}{margin} {code_span(outputs.signatures[key])}")
    for direction, each in scores.get("directions", {}).items():
        lines.append(f"{direction}: BLEU {each['bleu']:.1f}, chrF {each['chrf']:.1f}")
    for domain, each in scores.get("domains", {}).items():
        lines.append(
            f"Dev BLEU on the {domain} domain: {each['bleu']:.1f}, "
            f"against the parent's {each['parent_bleu']:.1f}"
        )
    for key, kind in {"sets": "Test", "dev_sets": "Dev"}.items():
        for name, each in scores.get(key, {}).items():
            lines.append(
                f"{kind} set {code_span(name)}: BLEU {each['bleu']:.1f} ± {each['bleu_ci']:.1f}, "
                f"chrF {each['chrf']:.1f} ± {each['chrf_ci']:.1f}, "
                f"on {each['sentences']:,} sentences"
            )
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


def _lineage(outputs: Outputs, tags: Mapping[str, str]) -> list[str]:
    lines = [f"Model id: {code_span(tags['model_id'])}"]
    code = code_span(outputs.system["code"])
    lines.append(f"attnmt {installed_version('attnmt')}, translating with code {code}")
    if commit := tags.get("git.commit"):
        changes = ", with uncommitted changes" if tags["git.dirty"] == "True" else ""
        lines.append(f"Git commit: {code_span(commit)}{changes}")
    lines.append(
        f"Exact code, params and data hashes: {code_span(ARCHIVE)}, among this version's files"
    )
    return lines
