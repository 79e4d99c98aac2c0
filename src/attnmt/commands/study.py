"""`attnmt study`: any settings against each other, or a ready-made comparison."""

from argparse import ArgumentParser, Namespace

from attnmt.commands.options import add_settings
from attnmt.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "study",
        nargs="?",
        choices=["size", "attention"],
        help="a ready-made study: of the number of training pairs, or of the kind of attention",
    )
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="try each value, as in model.width=128,256; repeat it to try every combination",
    )
    parser.add_argument(
        "--seeds", type=int, default=1, metavar="N", help="trainings of each variant (default: 1)"
    )
    parser.add_argument(
        "--preset",
        metavar="NAME",
        help="the model and budget (default: those in params.yaml; quick for a ready-made study)",
    )
    add_settings(parser, "for this study only")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="experiments at a time")


def run(args: Namespace) -> None:
    if min(args.jobs, args.seeds) < 1:
        raise UserError("--jobs and --seeds must be at least 1")
    if args.study and args.vary:
        raise UserError(f"give either {args.study} or --vary")
    if not (args.study or args.vary or args.seeds > 1):
        raise UserError("say what to vary: --vary KEY=A,B, --seeds N, size or attention")

    from attnmt import paths
    from attnmt.common.section import read_yaml
    from attnmt.project.dvc import require_project
    from attnmt.project.record import require_matching_package
    from attnmt.studies.plan import parse_grid, plan, plan_grid

    grid = parse_grid(args.vary)
    if "train.seed" in grid and args.seeds > 1:
        raise UserError("--seeds varies train.seed already")
    root = require_project()
    require_matching_package(root)
    current = read_yaml(root / paths.PARAMS)
    if args.study:
        variants = plan(args.study, current, args.preset or "quick", args.settings)
    else:
        variants = plan_grid(grid, current, args.preset, args.settings)

    from attnmt.studies.study import run_study

    study = args.study or ", ".join(grid) or "seeds"
    print(run_study(root, study, variants, args.seeds, args.jobs))
