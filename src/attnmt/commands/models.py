"""attnmt models: the registered versions, in one table."""

import argparse
from datetime import datetime

HEADERS = ["Model", "Version", "Aliases", "BLEU", "chrF", "Beam", "Train", "Test", "Registered"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="one registered model (default: all that attnmt made)")


def run(args: argparse.Namespace) -> None:
    import json

    from tabulate import tabulate

    from attnmt.tracking import registry, runs
    from attnmt.tracking.store import open_store

    rows = []
    with open_store() as store:
        runs.close_abandoned_runs(store)
        if args.name:
            names = [registry.model_name(store, args.name)]
        else:
            names = [model.name for model in registry.registered_models(store)]
        for name in names:
            aliases = registry.aliases(store, name)
            for number, entry in sorted(registry.versions(store, name).items()):
                tags = entry.tags
                rows.append(
                    [
                        name,
                        number,
                        " ".join(f"@{alias}" for alias in aliases if aliases[alias] == number),
                        tags.get("test_bleu"),
                        tags.get("test_chrf"),
                        json.loads(tags.get("decode", "{}")).get("beam"),
                        tags.get("data.train", "")[:8],
                        tags.get("data.test", "")[:8],
                        f"{datetime.fromtimestamp(entry.creation_timestamp / 1000):%Y-%m-%d %H:%M}",
                    ]
                )
    if not rows:
        print("No model is registered yet: `attnmt run` registers one.")
        return
    # A hash such as 12e45678 is no number.
    print(tabulate(rows, HEADERS, floatfmt=".1f", disable_numparse=[0, 6, 7]))
    print("\nTrain and Test are hashes of the data. Scores compare only where Test is the same.")
