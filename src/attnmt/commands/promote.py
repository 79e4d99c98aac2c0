"""attnmt promote: move @champion, if the evidence says so."""

import argparse

from attnmt.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "version",
        nargs="?",
        default="@challenger",
        metavar="VERSION",
        help="a version number, an alias or a models:/ URI (default: %(default)s)",
    )
    parser.add_argument("--force", action="store_true", help="promote whatever the figures say")
    parser.add_argument("--reason", metavar="TEXT", help="recorded on the version")


def run(args: argparse.Namespace) -> None:
    from attnmt.tracking import registry
    from attnmt.tracking.config import RegisterConfig
    from attnmt.tracking.promotion import promote

    config = registry.project_section(RegisterConfig, "register")
    verdict = promote(registry.resolve(args.version), config.min_sentences, args.force, args.reason)
    if not verdict.passed:
        raise UserError(f"{verdict.text}\nTo overrule this, add --force --reason TEXT.")
    print(verdict.text)
