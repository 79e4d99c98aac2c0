"""attnmt evaluate: models and files of translations, on any set."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attnmt import paths
from attnmt.commands.options import add_data
from attnmt.errors import UserError

if TYPE_CHECKING:
    from attnmt.common.pairs import Direction
    from attnmt.translator import Translator

METRICS = {"bleu": "BLEU", "chrf": "chrF"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "systems",
        nargs="*",
        default=[str(paths.MODEL)],
        metavar="SYSTEM",
        help="a model folder, alias, version or models:/ URI, or a file with one translation a "
        f"line; name these before --data (default: {paths.MODEL})",
    )
    add_data(parser, "the project's test sets")
    default = "(default: the models', else the project's)"
    parser.add_argument("--from", dest="source", metavar="LANG", help=f"source language {default}")
    parser.add_argument("--to", dest="target", metavar="LANG", help=f"target language {default}")
    parser.add_argument(
        "--all-references",
        action="store_true",
        help="count rows that share a source as one sentence with several references",
    )
    parser.add_argument(
        "--unseen", action="store_true", help="leave out what any of the models was trained on"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def run(args: argparse.Namespace) -> None:
    import json

    from attnmt.commands.scoring import evaluate_config, read_data, set_name
    from attnmt.evaluation.ranking import System, evaluate_systems
    from attnmt.evaluation.sets import PairSet

    config = evaluate_config(args)
    models = {name: model for name in args.systems if (model := _model(name))}
    directions = _directions(args, models)
    sets = {set_name(files): files for files in args.data} if args.data else _test_sets()
    if len(sets) > 1 and (files := [name for name in args.systems if name not in models]):
        raise UserError(f"{files[0]} can translate one set only: name that one with --data")

    reports = []
    for name, files in sets.items():
        data = read_data(args, files, directions)
        systems = [
            System(each, models[each])
            if each in models
            else System(each, translations=data.translations(Path(each), args.encoding))
            for each in args.systems
        ]
        reports += [
            evaluate_systems(systems, part, config, grouped=args.all_references, unseen=args.unseen)
            for part in PairSet((name,), data.pairs).by_direction()
        ]
    if args.json:
        print(json.dumps({"sets": reports}, indent=2))
    else:
        print("\n\n\n".join(map(_text, reports)))


def _model(name: str) -> Translator | None:
    """The model that `name` stands for, or None if it is a file."""
    from attnmt.project.references import is_registered
    from attnmt.translator import Translator

    path = Path(name)
    if is_registered(name) or path.is_dir() or path == paths.MODEL:
        return Translator(name)
    if not path.is_file():
        fault = "is not a regular file" if path.exists() else "does not exist"
        raise UserError(
            f"{name} {fault}. A system is a file of translations, a model folder, @champion, "
            "a version number or a models:/ URI"
        )
    return None


def _directions(args: argparse.Namespace, models: dict[str, Translator]) -> list[Direction]:
    """Those that all the models have, or else the project's, that agree with --from and --to."""
    from attnmt.common.languages import closest
    from attnmt.corpus.config import CorpusConfig
    from attnmt.evaluation.sets import languages
    from attnmt.tracking.registry import project_section

    given = args.source, args.target
    if models:
        first, *others = (model.bundle.directions for model in models.values())
        known = [each for each in first if all(each in other for other in others)]
    elif all(given):
        settings = {"source_lang": args.source, "target_lang": args.target}
        return CorpusConfig.parse(settings, "--from and --to").directions
    elif (paths.project_root() / paths.PARAMS).is_file():
        known = project_section(CorpusConfig, "corpus").directions
    else:
        known = []
    if fitting := [
        direction
        for direction in known
        if all(not code or closest(code, [own]) for code, own in zip(given, direction, strict=True))
    ]:
        return fitting
    if not models:
        raise UserError("name the direction of the translations, with --from LANG --to LANG")
    each = "; ".join(f"{name} translates {languages(m.bundle)}" for name, m in models.items())
    raise UserError(f"no direction fits {'--from, --to and ' * any(given)}every model: {each}")


def _test_sets() -> dict[str, list[Path]]:
    from attnmt.common.pairs import named_sets

    folder = paths.project_root() / paths.CLEAN
    if not (folder / "test.tsv").is_file():
        raise UserError(f"there is no {paths.CLEAN}/test.tsv here: name a set with --data FILE")
    named = named_sets(folder, "test") or {"test": folder / "test.tsv"}
    return {name: [path] for name, path in named.items()}


def _text(report: dict[str, Any]) -> str:
    from tabulate import tabulate

    systems = report["systems"]
    title = "{name}: {direction}, {sentences:,} sentences".format(**report)
    if report["left_out"]:
        title += f" ({report['left_out']:,} pairs that a model was trained on are left out)"
    scores = [
        [
            each["name"],
            *(f"{each[key]:.2f} ± {each[f'{key}_ci']:.2f}" for key in METRICS),
            "unknown" if each["seen"] is None else f"{each['seen']:,}",
        ]
        for each in systems
    ]
    tests = [
        [
            each["name"],
            METRICS[key],
            f"{test['gain']:+.2f}",
            f"{test['low']:+.2f} to {test['high']:+.2f}",
            f"{test['p']:.4f}",
            test["verdict"],
        ]
        for each in systems[1:]
        for key, test in each["against_first"].items()
    ]
    headers = ["System", *METRICS.values(), "Seen in training"]
    blocks = [title, tabulate(scores, headers, disable_numparse=True)]
    if tests:
        headers = [f"Against {systems[0]['name']}", "", "Gain", "95% interval", "p", ""]
        blocks.append(tabulate(tests, headers, disable_numparse=True))
    signatures = [f"{METRICS[key]} {text}" for key, text in report["signatures"].items()]
    return "\n\n".join([*blocks, "\n".join([*signatures, *report["notes"]])])
