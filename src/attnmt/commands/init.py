"""`attnmt init DIR`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it is missing")
    parser.add_argument(
        "--upgrade",
        action="store_true",
        help="replace an existing project's copy of the code with the installed version",
    )


def run(args: Namespace) -> None:
    from attnmt.project.layout import create_project, upgrade_project

    if args.upgrade:
        upgrade_project(args.folder)
        print(f"The code in {args.folder} is now the installed version. See `git status` there.")
    else:
        create_project(args.folder)
        print(f"Laid out a project in {args.folder}. Next:\n")
        print(f"  cd {shlex.quote(str(args.folder))}")
        print("  attnmt run --preset demo      # a synthetic corpus, no network")
        print("  attnmt run --preset default   # the real Spanish-English corpus")
