"""The parts of the benchmark that make CTranslate2's models, and time them against ours."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from attnmt.common.processes import usable_cores
from attnmt.errors import UserError
from benchmarks import peer
from benchmarks.bench import ROOT, Bench, count_words, write_lines
from benchmarks.peer_decoder import Decoder, Settings, Timed, peer_decoder
from benchmarks.peer_recipes import FOR_CTRANSLATE2
from benchmarks.speed import BEAMS, our_model

BATCH_TOKENS = (256, 512, 1024, 2048, 4096)


def make_models(bench: Bench, args: Namespace) -> None:
    """Train each Transformer with Eole, and convert it to int8. One that is there is kept."""
    programs = peer.install(bench, args.peer_env)
    converter = [str(programs / "python"), "-m", "ctranslate2.converters.eole_ct2"]
    for name in args.ct2_models:
        recipe, converted = FOR_CTRANSLATE2[name], _converted(bench, name)
        if args.ct2_steps or not (converted / "model.bin").is_file():
            peer.train(bench, programs, name, recipe, args.ct2_steps or recipe.steps)
            folders = [
                f"--model_path={peer.model_folder(bench, name)}",
                f"--output_dir={converted}",
            ]
            bench.seconds([*converter, *folders, "--quantization=int8", "--force"])


def time_rates(bench: Bench, args: Namespace) -> None:
    """Time ours and each of the peer's models in turns, so that a busy spell slows them all."""
    model, texts = our_model(bench, args), bench.sources()
    if missing := [name for name in args.ct2_models if not _converted(bench, name).is_dir()]:
        raise UserError(f"there is no model {missing[0]}: run `--parts ct2-models` first")
    with peer_decoder(bench, peer.install(bench, args.peer_env), "ct2_worker.py") as decode:
        for search, beam in BEAMS.items():
            best = {name: _fastest(bench, decode, name, beam) for name in args.ct2_models}
            turns = [
                {"ours": _first_call(bench, model, beam)}
                | {name: decode(settings, texts) for name, settings in best.items()}
                for _ in range(args.repeats)
            ]
            ours = _figures(bench, [turn["ours"] for turn in turns])
            for name, settings in best.items():
                theirs = _figures(bench, [turn[name] for turn in turns])
                figures = {"ours": ours, "peer": theirs, "peer_settings": settings}
                bench.record("ct2", f"{search} {name}", figures)


def _converted(bench: Bench, name: str) -> Path:
    return peer.model_folder(bench, f"{name}-int8")


def _fastest(bench: Bench, decode: Decoder, name: str, beam: int) -> Settings:
    """The fastest settings on dev: a worker on each core, or one worker with every core."""
    model, cores = _converted(bench, name), usable_cores()
    subwords = [str(model.with_name(f"{each}.model")) for each in FOR_CTRANSLATE2[name].subwords]
    common = {"model": str(model), "subwords": subwords, "beam": beam}

    def seconds(settings: Settings) -> float:
        taken, _ = decode(common | settings, bench.sources("dev"))
        print(f"CTranslate2 {name}, beam {beam}, {settings}: {taken:.2f} s", file=sys.stderr)
        return taken

    candidates = [
        {"workers": workers, "threads": cores // workers, "batch": batch}
        for workers in {1, cores}
        for batch in BATCH_TOKENS
    ]
    return common | min(candidates, key=seconds)


def _first_call(bench: Bench, model: Path, beam: int) -> Timed:
    """Translate the test set in a new process, so that nothing of ours is warm."""
    file = write_lines(bench.work / "input.txt", bench.sources())
    bench.seconds([sys.executable, "-m", "benchmarks.first_call", model, str(beam), file], ROOT)
    seconds, outputs = json.loads(bench.output.read_bytes())
    return seconds, outputs


def _figures(bench: Bench, runs: Sequence[Timed]) -> dict[str, float]:
    seconds, bleu = median(seconds for seconds, _ in runs), bench.bleu(runs[0][1])
    return {
        "words": count_words(bench.sources()) / seconds,
        "sentences": len(bench.sources()) / seconds,
        "bleu": bleu.score,
        "length_ratio": bleu.ratio,
    }
