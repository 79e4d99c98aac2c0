"""Checks CUDA against the CPU, and times training and translation on it.

    PYTHONPATH=src python -m benchmarks.gpu DATA

DATA holds train.tsv, dev.tsv and test.tsv: English, a tab, Spanish. Neither DVC nor MLflow is
needed. With `--device cpu` the script itself can be tried where there is no GPU. That compares
int8 with float32, which differ by more than the tolerance for CUDA.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sacrebleu import corpus_bleu

from attnmt import Translator
from attnmt.common.pairs import Pair, read_pairs, write_pairs
from attnmt.errors import clean_exit
from attnmt.model.config import ModelConfig
from attnmt.stages.export import export_model
from attnmt.stages.tokenize import write_inputs
from attnmt.text.config import TokenizeConfig
from attnmt.training.config import TrainConfig
from attnmt.training.fit import Training
from benchmarks.bench import read_splits

# Against float32 on the CPU: the most that BLEU and a sentence's mean log-probability may differ.
BLEU_TOLERANCE, SCORE_TOLERANCE = 0.2, 0.02


def train(data: Path, work: Path, config: TrainConfig) -> Path:
    for split, pairs in read_splits(data).items():
        write_pairs(work / f"{split}.tsv", pairs)
    write_inputs(work, work / "ids", TokenizeConfig(), None)
    started = time.perf_counter()
    Training(work / "ids", ModelConfig(), config, work / "checkpoints").run(work / "trained", print)
    print(f"training: {time.perf_counter() - started:.1f} s")
    return export_model(
        trained=work / "trained", clean=work, tokenized=work / "ids", out=work / "model"
    ).folder


def check(model: Path, pairs: list[Pair], device: str, lines: int) -> bool:
    sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
    both = Translator(model, device=device), Translator(model, device="cpu", exact=True)
    outputs = [translator.translate(sources) for translator in both]
    bleu, plain_bleu = (corpus_bleu(found, [targets]).score for found in outputs)
    scores = (translator.score(sources, targets) for translator in both)
    gap = max(abs(ours - plain) for ours, plain in zip(*scores, strict=True))
    alone = [both[0].translate(source) for source in sources[:300]]
    print(f"BLEU: {bleu:.2f}, against {plain_bleu:.2f} in float32 on the CPU")
    print(f"largest difference in a pair's score: {gap:.4f}")
    changed = sum(map(str.__ne__, alone, outputs[0], strict=False))
    print(f"changed by neighbours: {changed} of {len(alone)}")

    bulk, seconds = (sources * (lines // len(sources) + 1))[:lines], []
    for _ in range(3):
        started = time.perf_counter()
        both[0].translate(bulk)
        seconds.append(time.perf_counter() - started)
    print(f"beam 5: {lines / statistics.median(seconds):,.0f} sentences/s")
    return abs(bleu - plain_bleu) <= BLEU_TOLERANCE and gap <= SCORE_TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--steps", type=int, help="instead of the default recipe's")
    parser.add_argument("--lines", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model = train(args.data, Path(folder), TrainConfig(device=args.device, steps=args.steps))
        if not check(model, list(read_pairs(Path(folder) / "test.tsv")), args.device, args.lines):
            sys.exit(f"{args.device} differs from float32 on the CPU by more than the tolerance")


if __name__ == "__main__":
    with clean_exit():
        main()
