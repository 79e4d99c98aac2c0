"""Whether each method for little data helped, judged against earlier runs that lack just that one.

Runs are compared if they have the same dev set and as many in-domain pairs.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from attnmt.model.bundle import Bundle
from attnmt.tracking.outputs import Outputs
from attnmt.tracking.store import Store

if TYPE_CHECKING:
    from mlflow.entities import Run

EFFECT = "effect."
# By its key, each method's name, and the way to train without it.
_METHODS = {
    "general": ("The general corpus", "without it"),
    "dictionary": ("The dictionary", "without it"),
    "back_translated": ("Back-translation", "with corpus.monolingual=null"),
    "parent": ("Starting from a parent", "with tokenize.parent=null"),
    "distilled": ("Distillation", "with synthesize.teacher=null"),
}
# In chrF. Another seed alone moves a small corpus's dev score by about this much.
_NOISE = 0.5
_TOLERABLE_SEEN = 0.01


def method_tags(store: Store, outputs: Outputs) -> dict[str, str]:
    """A verdict on each method, and the tags by which later runs find and judge this one."""
    if "dev_chrf" not in (best := outputs.bundle.best_validation()):
        return {}
    used, corpus = _methods_of(outputs.bundle), _corpus_key(outputs.bundle)
    tags = {"methods": _listed(used), "in_domain": corpus}
    tags |= {f"kept.{key}": f"{best[key]:.2f}" for key in ("dev_bleu", "dev_chrf")}
    query = f"tags.in_domain = '{corpus}'"
    alike = store.client.search_runs([store.experiment_id()], query) if used else []
    for method in used:
        others = _listed([each for each in used if each != method])
        without = [run for run in alike if run.data.tags.get("methods") == others]
        tags[EFFECT + method] = _unfair(method, outputs.bundle) or _verdict(method, best, without)
    return tags


def effects(tags: Mapping[str, str]) -> list[str]:
    return [tags[EFFECT + method] for method in _METHODS if EFFECT + method in tags]


def _methods_of(bundle: Bundle) -> list[str]:
    found = {*bundle.data, *(part["role"] for part in bundle.data["train"].get("parts", ()))}
    return [key for key in _METHODS if key in found or (key == "parent" and bundle.parent)]


def _listed(methods: list[str]) -> str:
    return ",".join(methods) or "none"


def _corpus_key(bundle: Bundle) -> str:
    train = bundle.data["train"]
    in_domain = [part["pairs"] for part in train.get("parts", ()) if part["role"] == "in_domain"]
    return f"{sum(in_domain) or train['pairs']} pairs, dev {bundle.data['dev']['sha256'][:12]}"


def _unfair(method: str, bundle: Bundle) -> str | None:
    """Why dev cannot judge a method, if it brings in a model that was trained on dev."""
    makers = bundle.data.get(method, {}).get("made_by", ())
    if method != "parent" and not any(model["ref"] for model in makers):
        return None
    if (seen := bundle.seen(bundle.dev()).mean()) <= _TOLERABLE_SEEN:
        return None
    return (
        f"{_METHODS[method][0]} is not judged, as a parent or teacher saw {seen:.0%} of the dev "
        "pairs. `attnmt compare` leaves those out."
    )


def _verdict(method: str, best: dict[str, float], without: list[Run]) -> str:
    name, way = _METHODS[method]
    if not without:
        return f"{name}: to know whether it helps, run once {way} first."
    rival = max(without, key=lambda run: float(run.data.tags["kept.dev_chrf"]))
    chrf, bleu = (best[x] - float(rival.data.tags[f"kept.{x}"]) for x in ("dev_chrf", "dev_bleu"))
    verdict = "helps" if chrf > _NOISE else "does not help" if chrf > -_NOISE else "does harm"
    return (
        f"{name} {verdict} on this corpus: greedy dev chrF {chrf:+z.1f} and BLEU {bleu:+z.1f} "
        f"against the best run without it, {rival.info.run_id[:8]}, whatever its other settings."
    )
