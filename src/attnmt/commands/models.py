"""attnmt models: the registered versions, in one table."""

import argparse
import json
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="one registered model (default: all that attnmt made)")


def run(args: argparse.Namespace) -> None:
    from tabulate import tabulate

    from attnmt.tracking import registry, runs
    from attnmt.tracking.recovery import open_registry

    rows = []
    with open_registry() as store:
        runs.close_abandoned_runs(store)
        if args.name:
            names = [registry.model_name(store, args.name)]
        else:
            names = [model.name for model in registry.registered_models(store)]
        for name in names:
            aliases = registry.aliases(store, name)
            for number, entry in sorted(registry.versions(store, name).items()):
                held = " ".join(f"@{alias}" for alias in aliases if aliases[alias] == number)
                facts = _facts(entry, registry.source_run(store, entry))
                rows.append({"Model": name, "Version": number, "Aliases": held} | facts)
    if not rows:
        print("No model is registered yet: `attnmt run` registers one.")
        return
    # A hash such as 12e45678 is no number.
    print(tabulate(rows, "keys", floatfmt=".1f", disable_numparse=[0, 6, 7]))
    print("\nTrain and Test are hashes of the data. Scores compare only where Test is the same.")


def _facts(entry: ModelVersion, run: Run | None) -> dict[str, object]:
    from attnmt.tracking.naming import data_hash
    from attnmt.tracking.versions import WARNINGS, is_copy

    tags = (run.data.tags if run else {}) | entry.tags
    facts = {
        "BLEU": tags.get("test_bleu"),
        "chrF": tags.get("test_chrf"),
        "Beam": json.loads(tags.get("decode", "{}")).get("beam"),
        "Train": run and data_hash(run, "train")[:8],
        "Test": run and data_hash(run, "test")[:8],
        "Registered": f"{datetime.fromtimestamp(entry.creation_timestamp / 1000):%Y-%m-%d %H:%M}",
    }
    for key, value in entry.tags.items():
        if key.startswith("test_bleu "):
            facts[key.replace("test_bleu", "BLEU", 1)] = value
    notes = [key for key in WARNINGS if key in entry.tags] + ["copy"] * is_copy(entry)
    if (origin := entry.tags.get("origin", "")).startswith("experiment"):
        notes.append(origin)
    return facts | ({"Note": ", ".join(notes)} if notes else {})
