"""`attnmt run`: edit params.yaml, then become `dvc repro`."""

import os
from argparse import ArgumentParser, Namespace

from attnmt.commands.options import add_settings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--preset",
        metavar="NAME",
        help="start from the defaults with this preset's overrides: a name or a YAML file",
    )
    add_settings(parser, "in params.yaml")
    parser.add_argument("--force", action="store_true", help="run every stage, changed or not")
    parser.add_argument("--no-run", action="store_true", help="only write params.yaml")


def run(args: Namespace) -> None:
    from attnmt import paths
    from attnmt.project.dvc import DVC, dvc_environment, require_project, reserve
    from attnmt.project.record import require_matching_package

    root = require_project()
    with reserve(root):
        require_matching_package(root)
        if args.preset or args.settings:
            from attnmt.project.edit import edit_params

            for change in edit_params(root / paths.PARAMS, args.preset, args.settings):
                print(f"{paths.PARAMS}: {change}", flush=True)
        if not args.no_run:
            os.chdir(root)
            # Replacing this process leaves signals and the exit status to DVC.
            os.execve(DVC[0], [*DVC, "repro", *["--force"] * args.force], dvc_environment())
