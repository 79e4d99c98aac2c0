"""attnmt compare: two models on the same sentences, one set at a time."""

import argparse
from typing import TYPE_CHECKING

from attnmt.commands.options import add_data
from attnmt.errors import UserError

if TYPE_CHECKING:
    from attnmt.evaluation.sets import PairSet
    from attnmt.evaluation.significance import Comparison
    from attnmt.model.bundle import Bundle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="a model folder, alias, version or models:/ URI")
    parser.add_argument("second", metavar="B", help="the model to compare with A")
    add_data(parser, "both models' dev sets, and any named ones")
    parser.add_argument(
        "--examples", type=int, default=5, metavar="N", help="of each kind (default: %(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    from attnmt.commands.scoring import evaluate_config
    from attnmt.evaluation.sets import languages, unseen_pairs
    from attnmt.evaluation.significance import compare
    from attnmt.translator import Translator

    config = evaluate_config(args)
    first, second = Translator(args.first), Translator(args.second)
    a, b = first.bundle, second.bundle
    if not set(a.directions) & set(b.directions):
        raise UserError(f"A translates {languages(a)}, and B {languages(b)}")
    sets = [(each, unseen_pairs(a, b, each.pairs)) for each in _sets(args, a, b)]
    if not any(unseen for _, unseen in sets):
        raise UserError("no sentence is new to both models: give some with --data FILE")

    print(f"A: {args.first}\nB: {args.second}")
    comparisons = {}
    for each, unseen in sets:
        if not unseen:
            print(f"\n{each.name}: no sentence is new to both models")
            continue
        comparison = compare(first, second, unseen, config, max(args.examples, 0))
        comparisons[each.name] = comparison
        print(
            f"\n{each.name}: {comparison.sentences:,} sentences that neither was trained on "
            f"({len(set(each.pairs)) - len(unseen):,} other pairs left out)\n"
        )
        _print_figures(comparison)
    for name, comparison in comparisons.items():
        _print_changes(name, comparison)


def _sets(args: argparse.Namespace, a: Bundle, b: Bundle) -> list[PairSet]:
    from attnmt.commands.scoring import read_data, set_name
    from attnmt.evaluation.sets import PairSet, dev_sets
    from attnmt.project.references import is_registered
    from attnmt.tracking.promotion import named_dev_sets
    from attnmt.tracking.registry import resolve

    if not args.data:
        refs = {"B": args.second, "A": args.first}
        versions = {owner: resolve(ref) for owner, ref in refs.items() if is_registered(ref)}
        return dev_sets({"A": a, "B": b}, named_dev_sets(versions))
    shared = [direction for direction in a.directions if direction in b.directions]
    sets = [PairSet((set_name(each),), read_data(args, each, shared).pairs) for each in args.data]
    return [part for each in sets for part in each.by_direction()]


def _print_figures(comparison: Comparison) -> None:
    from tabulate import tabulate

    rows = [
        [
            name,
            f"{scores.first:.1f}",
            f"{scores.second:.1f}",
            f"{scores.gain:+.2f}",
            f"{scores.low:+.2f} to {scores.high:+.2f}",
            "B is " * (scores.better or scores.worse) + scores.verdict,
        ]
        for name, scores in {"BLEU": comparison.bleu, "chrF": comparison.chrf}.items()
    ]
    speeds = comparison.first_speed, comparison.second_speed
    rows.append(["Sentences/s", *(f"{s:,.0f}" for s in speeds), f"{speeds[1] - speeds[0]:+,.0f}"])
    print(tabulate(rows, ["", "A", "B", "B - A", "95% interval", ""], disable_numparse=True))
    print(f"\nBLEU {comparison.bleu.signature}\nchrF {comparison.chrf.signature}")


def _print_changes(name: str, comparison: Comparison) -> None:
    for title, changes in {"gains": comparison.gains, "losses": comparison.losses}.items():
        if changes:
            print(f"\nLargest {title} with B on {name}, by sentence chrF")
        for change in changes:
            print(f"\n{change.gain:+6.1f}  {change.source}\n   ref  {change.references[0]}")
            print(f"     A  {change.first}\n     B  {change.second}")
