"""attnmt init: create a project, or upgrade one."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from attnmt.errors import require_library


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it is missing")
    parser.add_argument(
        "--upgrade",
        action="store_true",
        help="bring an existing project to the installed attnmt, and keep what you added",
    )


def run(args: Namespace) -> None:
    require_library("dvc", "a project")
    from attnmt.project.create import create_project
    from attnmt.project.upgrade import upgrade_project

    if args.upgrade:
        for remark in upgrade_project(args.folder):
            print(remark)
        print("The project now runs on the installed attnmt. Review `git status`, and commit.")
        print("The next run repeats the stages whose code changed.")
    else:
        create_project(args.folder)
        print(f"Laid out a project in {args.folder}. Next:\n")
        print(f"  cd {shlex.quote(str(args.folder))}")
        print("  attnmt run --preset demo      # a synthetic corpus, no network")
        print("  attnmt run --preset default   # the real Spanish-English corpus")
