"""attnmt ui: MLflow's UI on this project's store."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    from attnmt.tracking import registry, runs, ui, ui_server
    from attnmt.tracking.overview import refresh_overview
    from attnmt.tracking.recovery import open_registry

    with open_registry() as store:
        runs.close_abandoned_runs(store)
        refresh_overview(store)
        links = [f"Runs, best first: {ui.runs_link(store, args.port)}"]
        for model in registry.registered_models(store):
            links.append(f"Champion and versions: {ui.model_link(store, args.port, model.name)}")
    if store.is_server:
        print("The tracking server has a UI of its own.", *links, sep="\n")
        print('If it shows no runs, switch from "GenAI" to "Model training" at the top left.')
        return
    with ui_server.listen(args.port) as listener:
        print(*links, "Ctrl-C stops the server.", sep="\n", flush=True)
        ui_server.serve(store, listener)
