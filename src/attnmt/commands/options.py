"""Options that several commands take in the same form."""

from argparse import ArgumentParser


def add_settings(parser: ArgumentParser, where: str) -> None:
    parser.add_argument(
        "-S",
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"change one value {where}, such as train.steps=500; may be repeated",
    )


def add_columns(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--columns", type=_columns, metavar="en,es", help=f"{meaning}; _ skips a column"
    )


def _columns(text: str) -> list[str | None]:
    codes = text.strip("[]").replace(",", " ").split()
    return [None if code in ("_", "null") else code for code in codes]
