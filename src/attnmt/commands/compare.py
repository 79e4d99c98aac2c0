"""attnmt compare: two models on the same sentences."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt.commands.options import add_columns
from attnmt.errors import UserError

if TYPE_CHECKING:
    from attnmt.common.pairs import Pair
    from attnmt.evaluation.significance import Comparison
    from attnmt.model.bundle import Bundle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="a model folder, alias, version or models:/ URI")
    parser.add_argument("second", metavar="B", help="the model to compare with A")
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a corpus to compare them on (default: both models' dev sets)",
    )
    add_columns(parser, "the languages of a table without a header (default: corpus.columns)")
    parser.add_argument("--encoding", default="utf-8", help="of --data (default: %(default)s)")
    parser.add_argument(
        "--examples", type=int, default=5, metavar="N", help="of each kind (default: %(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    from attnmt.evaluation.significance import compare
    from attnmt.tracking.gate import languages, unseen_pairs
    from attnmt.translator import Translator

    first, second = Translator(args.first), Translator(args.second)
    a, b = first.bundle, second.bundle
    if not set(a.directions) & set(b.directions):
        raise UserError(f"A translates {languages(a)}, and B {languages(b)}")
    pairs = _read(args, a) if args.data else a.dev() + b.dev()
    unseen = unseen_pairs(a, b, pairs)
    if not unseen:
        raise UserError("no sentence is new to both models: give some with --data FILE")

    comparison = compare(first, second, unseen, examples=max(args.examples, 0))
    print(f"A: {args.first}\nB: {args.second}")
    print(f"{comparison.sentences:,} sentences that neither was trained on", end="")
    print(f" ({len(set(pairs)) - len(unseen):,} other pairs left out)\n")
    _print_figures(comparison)
    for title, changes in {
        "gains": comparison.gains,
        "losses": comparison.losses,
    }.items():
        if changes:
            print(f"\nLargest {title} with B, by sentence chrF")
        for change in changes:
            print(f"\n{change.gain:+6.1f}  {change.source}\n   ref  {change.references[0]}")
            print(f"     A  {change.first}\n     B  {change.second}")


def _read(args: argparse.Namespace, bundle: Bundle) -> list[Pair]:
    from attnmt.corpus.config import CorpusConfig
    from attnmt.corpus.read import read_corpus
    from attnmt.tracking.registry import project_section

    columns = args.columns or project_section(CorpusConfig, "corpus").columns
    return read_corpus(args.data, columns, args.encoding, bundle.directions)


def _print_figures(comparison: Comparison) -> None:
    from tabulate import tabulate

    rows = [
        [
            name,
            f"{scores.first:.1f}",
            f"{scores.second:.1f}",
            f"{scores.gain:+.2f}",
            f"{scores.low:+.2f} to {scores.high:+.2f}",
            "B is better" if scores.better else "B is worse" if scores.worse else "not significant",
        ]
        for name, scores in {"BLEU": comparison.bleu, "chrF": comparison.chrf}.items()
    ]
    speeds = comparison.first_speed, comparison.second_speed
    rows.append(["Sentences/s", *(f"{s:,.0f}" for s in speeds), f"{speeds[1] - speeds[0]:+,.0f}"])
    print(tabulate(rows, ["", "A", "B", "B - A", "95% interval", ""], disable_numparse=True))
    print(f"\nBLEU {comparison.bleu.signature}\nchrF {comparison.chrf.signature}")
