"""attnmt ui: MLflow's UI on this project's store."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    from attnmt.tracking import runs, ui
    from attnmt.tracking.store import open_store

    with open_store() as store:
        runs.close_abandoned_runs(store)
        link = ui.runs_link(store, args.port)
    if store.is_server:
        print(f"The tracking server has a UI of its own: {link}")
        return
    ui.check_port(args.port)
    print(f"Starting MLflow; Ctrl-C stops it. Training runs: {link}", flush=True)
    ui.exec_ui(store, args.port)
