"""attnmt translate: sentences and lines of text, or documents in their own formats."""

import argparse
import json
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from attnmt.commands.inputs import named_files, unless_document
from attnmt.commands.options import add_model_options
from attnmt.commands.streams import line_batches, write_lines
from attnmt.documents import FORMATS, MAX_BYTES, translate_document
from attnmt.documents.files import format_of, plan_outputs, read, refuse_overwriting, writing
from attnmt.errors import UserError, require_library

if TYPE_CHECKING:
    from attnmt.inference.parts import Format
    from attnmt.inference.results import Translation
    from attnmt.translator import Translator

_MOST_HEAT_MAPS = 6
# Details hold a matrix per translation, so fewer lines are in hand at once.
_DETAILED_LINES = 2_000
# Some readers end a line at these.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", nargs="*", help="sentences, or files and folders (default: standard input)"
    )
    parser.add_argument("-i", "--input", metavar="FILE", help="a file to translate")
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="the file to write, or a folder for several (default: standard output)",
    )
    parser.add_argument(
        "--as",
        dest="file_format",
        choices=FORMATS,
        help="the input's format (default: by a file's suffix; txt is line by line)",
    )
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
    if args.attention:
        require_library("matplotlib", "--attention")
    inputs = named_files(args)
    names_folder = args.output and (args.output.endswith("/") or Path(args.output).is_dir())
    if len(inputs) > 1 or any(map(Path.is_dir, inputs)) or (inputs and names_folder):
        _translate_into_folder(args, inputs)
        return
    if names_folder:
        raise UserError(f"{args.output} is a folder, and the input has no name: give a file")
    path = inputs[0] if inputs else None
    output = Path(args.output) if args.output not in (None, "-") else None
    format = _format(args, path)
    if path or not _has_sentences(args):
        refuse_overwriting([path or 0], [output or 1, *filter(None, [args.attention])])
    if format == "docx" and not output and sys.stdout.isatty():
        raise UserError("a DOCX file cannot be shown on a terminal: give --output")
    _translate(args, _load(args), path, format, output)


def _has_sentences(args: argparse.Namespace) -> bool:
    return args.text not in ([], ["-"])


def _format(args: argparse.Namespace, path: Path | None) -> str:
    try:
        format = args.file_format or (format_of(path) if path else "txt")
    except UserError as error:
        raise UserError(f"{error}. If it is lines of text, add --as txt") from None
    if format != "txt" and (args.nbest != 1 or args.format != "text" or args.attention):
        raise UserError("--nbest, --format and --attention are for lines of text, not documents")
    return str(format)


def _load(args: argparse.Namespace) -> Translator:
    from attnmt.translator import Translator

    decoding = {key: getattr(args, key) for key in ("beam", "temperature", "seed", "exact")}
    return Translator(
        args.model,
        device=args.device,
        glossary=args.glossary,
        **{key: value for key, value in decoding.items() if value is not None},
    )


def _translate_into_folder(args: argparse.Namespace, inputs: list[Path]) -> None:
    """A malformed file is named and left out, and the command then fails at its end."""
    if args.output in (None, "-"):
        raise UserError(
            f"to translate {'several files' if len(inputs) > 1 else f'the folder {inputs[0]}'}, "
            "give a folder for the translations with --output. Words can also be piped in"
        )
    if args.attention:
        raise UserError("--attention is for one file")
    plan, translator, failed = plan_outputs(inputs, Path(args.output)), _load(args), 0
    translator.details([], args.to, args.nbest)  # Refuse bad options once.
    for path, output in plan.outputs.items():
        try:
            _translate(args, translator, path, _format(args, path), output)
            print(f"{path} -> {output}", file=sys.stderr)
        except (UserError, OSError) as error:
            print(f"attnmt: {error}", file=sys.stderr)
            failed += 1
    if others := plan.passed_over:
        names = ", ".join(map(str, others[:5])) + ", ..." * (len(others) > 5)
        print(f"attnmt: passed over {len(others):,} in other formats: {names}", file=sys.stderr)
    if failed:
        raise UserError(f"{failed:,} of {len(plan.outputs):,} files could not be translated")


def _translate(
    args: argparse.Namespace,
    translator: Translator,
    path: Path | None,
    format: str,
    output: Path | None,
) -> None:
    opened: AbstractContextManager[BinaryIO] = (
        writing(output) if output else nullcontext(sys.stdout.buffer)
    )
    if format == "txt":
        with opened as stream:
            _translate_lines(args, translator, path, stream)
    else:
        data = _translate_document(args, translator, path, format)
        with opened as stream:
            stream.write(data)


def _translate_document(
    args: argparse.Namespace, translator: Translator, path: Path | None, format: str
) -> bytes:
    from attnmt.documents.paragraph import excerpt
    from attnmt.inference.results import DoubtSummary

    doubts, name, calls = DoubtSummary(shown=3), str(path or "standard input"), []

    def translate(texts: list[str], format: Format) -> list[str]:
        found = [best for (best,) in translator.details(texts, args.to, 1, False, format, False)]
        doubts.add(found, map(excerpt, texts))
        calls.append(len(texts))
        return [best.text for best in found]

    if path:
        data = read(path)
    elif _has_sentences(args):
        data = "".join(f"{_as_text(text)}\n" for text in args.text).encode()
    else:
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    directions = translator.directions(args.to)
    data = translate_document(data, name, translate, directions, args.encoding, format)
    if summary := doubts.text("text") if calls else "there was nothing to translate":
        print(f"attnmt: {name}: {summary}", file=sys.stderr)
    return data


def _translate_lines(
    args: argparse.Namespace, translator: Translator, path: Path | None, stream: BinaryIO
) -> None:
    from attnmt.inference.parts import MAX_CHARACTERS
    from attnmt.inference.results import DoubtSummary

    batches: Iterable[list[str]]
    if path or not _has_sentences(args):
        batches = line_batches(str(path) if path else None, args.encoding, MAX_CHARACTERS)
        batches = batches if path or args.file_format else unless_document(batches)
    else:
        batches = [list(map(_as_text, args.text))]

    aligned = bool(args.attention) or (args.format == "jsonl" and translator.bundle.model.attends)
    translator.details([], args.to, args.nbest, aligned)  # Refuse bad options before any reading.
    panels, doubts = [], DoubtSummary()
    for lines in batches:
        if args.format == "text" and args.nbest == 1 and not aligned:
            found = translator.details(lines, args.to, scored=False)
            write_lines((best.text for (best,) in found), stream)
            doubts.add(best for (best,) in found)
            continue
        for start in range(0, len(lines), _DETAILED_LINES):
            some = lines[start : start + _DETAILED_LINES]
            found = translator.details(some, args.to, args.nbest, aligned)
            line_of = _jsonl if args.format == "jsonl" else _text
            write_lines(map(line_of, some, found, strict=True), stream)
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
