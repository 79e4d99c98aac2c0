"""attnmt rollback: give @champion back to the version that had it before."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="the registered model (default: this project's)")
    parser.add_argument("--reason", metavar="TEXT", help="recorded on both versions")


def run(args: argparse.Namespace) -> None:
    from attnmt.tracking.promotion import roll_back

    print(f"{roll_back(args.name, args.reason)} is the champion again.")
