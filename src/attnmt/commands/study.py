"""`attnmt study size|attention`."""

from argparse import ArgumentParser, Namespace

from attnmt.commands.options import add_settings
from attnmt.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "study",
        choices=["size", "attention"],
        help="what to vary: the number of training pairs, or the kind of attention",
    )
    parser.add_argument(
        "--preset", default="quick", metavar="NAME", help="the model and budget (default: quick)"
    )
    add_settings(parser, "for this study only")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="experiments at a time")


def run(args: Namespace) -> None:
    if args.jobs < 1:
        raise UserError("--jobs must be at least 1")

    from attnmt.project.dvc import require_project
    from attnmt.studies.study import run_study

    print(run_study(require_project(), args.study, args.preset, args.settings, args.jobs))
