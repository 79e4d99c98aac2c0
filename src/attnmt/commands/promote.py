"""attnmt promote: move @champion, if the evidence says so."""

import argparse

from attnmt.errors import UserError

_OVERRULE = "overrule this, add --force --reason TEXT"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "version",
        nargs="?",
        default="@challenger",
        metavar="VERSION",
        help="a version number, an alias or a models:/ URI (default: %(default)s)",
    )
    parser.add_argument(
        "--allow-loss",
        action="append",
        default=[],
        metavar="SET",
        help="accept a significant loss on this dev set for a gain on another; may be repeated",
    )
    parser.add_argument("--force", action="store_true", help="promote whatever the figures say")
    parser.add_argument("--reason", metavar="TEXT", help="recorded on the version")


def run(args: argparse.Namespace) -> None:
    from attnmt.tracking import registry
    from attnmt.tracking.config import RegisterConfig
    from attnmt.tracking.promotion import promote

    config = registry.project_section(RegisterConfig, "register")
    version = registry.resolve(args.version)
    verdict = promote(version, config.min_sentences, args.force, args.reason, args.allow_loss)
    if not verdict.passed:
        options = " ".join(f"--allow-loss {name}" for name in verdict.trade)
        way_on = f"accept the loss for the gain, add {options}" if options else _OVERRULE
        raise UserError(f"{verdict.text}\nTo {way_on}")
    print(verdict.text)
