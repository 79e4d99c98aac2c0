"""attnmt translate: arguments, a file or standard input, line by line."""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attnmt.commands.options import add_model_options
from attnmt.commands.streams import line_batches, write_lines
from attnmt.errors import UserError

if TYPE_CHECKING:
    from attnmt.inference.results import Translation

_MOST_HEAT_MAPS = 6
# Details hold a matrix per translation, so fewer lines are in hand at once.
_DETAILED_LINES = 2_000
# Some readers end a line at these.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", help="sentences, or one file (default: standard input)")
    parser.add_argument("-i", "--input", metavar="FILE", help="a file to translate, line by line")
    add_model_options(parser)
    parser.add_argument("--beam", type=int, metavar="N", help="1 is greedy (default: the model's)")
    parser.add_argument(
        "--temperature", type=float, metavar="T", help="sample instead of searching"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="for sampling")
    parser.add_argument("--glossary", metavar="FILE", help="rows of source term and target term")
    parser.add_argument(
        "--nbest", type=int, default=1, metavar="N", help="translations per line, split by tabs"
    )
    parser.add_argument(
        "--format",
        choices=["text", "jsonl"],
        default="text",
        help="jsonl adds scores and alignments",
    )
    parser.add_argument("--attention", type=Path, metavar="FILE.png", help="draw the heat map")


def run(args: argparse.Namespace) -> None:
    from attnmt.inference.folder_translator import MAX_CHARACTERS
    from attnmt.inference.results import DoubtSummary
    from attnmt.translator import Translator

    if args.text and args.input:
        raise UserError("give sentences or --input, not both")
    if len(args.text) == 1 and os.path.isfile(args.text[0]):  # noqa: PTH113 (a long name is no error)
        args.input, args.text = args.text[0], []
    elif len(args.text) == 1 and " " not in args.text[0] and args.text[0].endswith(".txt"):
        raise UserError(f"there is no file {args.text[0]}")
    decoding = {key: getattr(args, key) for key in ("beam", "temperature", "seed", "exact")}
    translator = Translator(
        args.model,
        device=args.device,
        glossary=args.glossary,
        **{key: value for key, value in decoding.items() if value is not None},
    )
    batches: Iterable[list[str]] = [list(map(_as_text, args.text))]
    if not args.text or args.text == ["-"]:
        batches = line_batches(args.input, args.encoding, MAX_CHARACTERS)

    aligned = bool(args.attention) or (args.format == "jsonl" and translator.bundle.model.attends)
    translator.details([], args.to, args.nbest, aligned)  # Refuse bad options before any reading.
    panels, doubts = [], DoubtSummary()
    for lines in batches:
        if args.format == "text" and args.nbest == 1 and not aligned:
            found = translator.details(lines, args.to, scored=False)
            write_lines(best.text for (best,) in found)
            doubts.add(best for (best,) in found)
            continue
        for start in range(0, len(lines), _DETAILED_LINES):
            some = lines[start : start + _DETAILED_LINES]
            found = translator.details(some, args.to, args.nbest, aligned)
            write_lines(map(_jsonl if args.format == "jsonl" else _text, some, found, strict=True))
            doubts.add(translations[0] for translations in found)
            panels += [("", x[0].attention) for x in found if x[0].attention and x[0].text.strip()]
            del panels[_MOST_HEAT_MAPS:]
    if summary := doubts.text():
        print(f"attnmt: {summary}", file=sys.stderr)
    if args.attention:
        from attnmt.evaluation.heatmap import draw_attention

        if not panels:
            raise UserError("there is no sentence to draw")
        draw_attention(panels, args.attention)


def _as_text(argument: str) -> str:
    """Python escapes the bytes that the locale cannot read, as an ASCII one cannot read accents."""
    try:
        return argument.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise UserError(f"{argument!a} is not UTF-8: pipe it in, with --encoding") from None


def _text(_: str, translations: list[Translation]) -> str:
    return "\t".join(translation.text for translation in translations)


def _jsonl(source: str, translations: list[Translation]) -> str:
    def fields(translation: Translation) -> dict[str, Any]:
        attention = translation.attention
        return {
            "text": translation.text,
            "score": round(translation.score, 4),
            "words": attention and attention.target,
            "alignment": attention and attention.alignment,
            **({"cut": True} if translation.cut else {}),
            **({"doubts": translation.doubts} if translation.doubts else {}),
        }

    attention = translations[0].attention
    record = {
        "source": source,
        "words": attention and attention.source,
        "translations": list(map(fields, translations)),
    }
    return json.dumps(record, ensure_ascii=False).translate(_ESCAPES)
