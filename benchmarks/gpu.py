"""Checks a GPU against the CPU, and times training and translation on it: `make gpu-check`.

DATA holds spa-eng/, with train.tsv, dev.tsv and test.tsv (English, a tab, Spanish), and may hold
europarl/, with parallel files such as train.fr and train.en, plain or gzipped. Neither DVC nor
MLflow is needed. With `--device cpu` a short form runs, without the targets, to try this script.
"""

import argparse
import logging
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from sacrebleu import corpus_bleu

from attnmt import Translator
from attnmt.common.pairs import Pair, read_pairs, write_pairs
from attnmt.decoding.beam import beam_search
from attnmt.decoding.greedy import force
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.errors import clean_exit
from attnmt.model.bundle import Bundle
from attnmt.model.config import ModelSettings
from attnmt.model.weights import load_network
from attnmt.stages.export import export_model
from attnmt.stages.tokenize import write_inputs
from attnmt.text.config import TokenizeConfig
from attnmt.training import checkpoints
from attnmt.training.batches import Split
from attnmt.training.callbacks import Row
from attnmt.training.config import TrainConfig
from attnmt.training.fit import Training
from benchmarks.corpora import read_splits
from tests.model.variants import VARIANTS, variant

# Against float32 on the CPU: the most that BLEU and a token's mean log-probability may differ.
BLEU_TOLERANCE, SCORE_TOLERANCE, EXACT_TOLERANCE = 0.3, 0.02, 1e-4
# By corpus, the test BLEU to reach and the seconds to train it in.
TARGETS = {"spa-eng": (57.5, 45), "europarl": (31.0, 180)}
TARGET_RATE = 30_000


class Check:
    """Runs the checks on `device`, in the folder `work`, and prints a line for each."""

    def __init__(self, device: str, work: Path) -> None:
        self.device, self.work, self.short = device, work, device == "cpu"
        self.failed: list[str] = []

    def say(self, name: str, figures: str, passed: bool, is_target: bool = False) -> None:
        """A target that is missed is shown, but only a wrong result fails the check."""
        verdict = "ok" if passed else "MISSED" if is_target else "FAILED"
        print(f"{'-' if is_target and self.short else verdict:7}{name}: {figures}", flush=True)
        self.failed += [name] * (not passed and not is_target)

    def prepare(self, name: str, splits: dict[str, list[Pair]]) -> Path:
        (folder := self.work / name).mkdir()
        for split, pairs in splits.items():
            write_pairs(folder / f"{split}.tsv", pairs[:: 20 if self.short else 1])
        write_inputs(folder, folder / "ids", TokenizeConfig(), None)
        return folder

    def variants(self, corpus: Path) -> None:
        """Train each network briefly, and score pairs with it on both devices."""
        dev = Split(corpus / "ids", "dev")
        rows = range(min(100, len(dev.source.lengths)))
        sources, targets = (
            [ids.joined(np.array([row])).tolist() for row in rows]
            for ids in (dev.source, dev.target)
        )
        for name in VARIANTS:
            trained = self._train_briefly(corpus, name, name)
            first, *_, last = (row["dev_loss"] for row in trained.history())
            engines = (TorchEngine(load_network(trained).to(x)) for x in (self.device, "cpu"))
            gap = max(
                abs(ours.log_prob - plain.log_prob) / len(ours.tokens)
                for ours, plain in zip(*(force(x, sources, targets) for x in engines), strict=True)
            )
            figures = f"dev loss {first:.2f} to {last:.2f}; scores are {gap:.0e} from the CPU's"
            self.say(name, figures, last < first and gap <= EXACT_TOLERANCE)

    def synchronisations(self, corpus: Path, model: Path) -> None:
        """Count how often the host waits for the GPU, in a beam search and in training."""
        engine = TorchEngine(load_network(Bundle.open(model)).to(self.device), mixed=True)
        dev = Split(corpus / "ids", "dev").source
        sources = [dev.joined(np.array([row])).tolist() for row in range(len(dev.lengths))]
        with patch.object(engine, "step", wraps=engine.step) as step, _waits() as waits:
            beam_search(engine, sources, np.full(len(sources), 40), 5)
        figures = f"{len(waits)} in {step.call_count} steps"
        self.say("waits in a search", figures, len(waits) <= step.call_count / 4 + 3)
        counts = []
        for steps in (26, 49):
            with _waits() as waits:
                self._train_briefly(corpus, "default", f"steps-{steps}", steps=steps)
            counts.append(len(waits))
        # A validation waits for as long as its search goes on, which differs between the two.
        figures = f"{counts[0]} in 26 steps and {counts[1]} in 49, validations included"
        self.say("waits in training", figures, counts[1] - counts[0] < 23)

    def resume(self, corpus: Path, precision: str) -> None:
        def interrupt(row: Row) -> None:
            if row["step"] >= 20:
                raise InterruptedError

        whole = self._train_briefly(corpus, "default", f"whole-{precision}", precision=precision)
        with patch.object(checkpoints, "_SECONDS", 0), suppress(InterruptedError):
            training = self._training(corpus, "default", precision, precision=precision)
            training.run(self.work / "unused", interrupt)
        resumed = self._train_briefly(corpus, "default", precision, precision=precision)
        weights = (load_network(each).parameters() for each in (whole, resumed))
        gap = max((x - y).abs().max().item() for x, y in zip(*weights, strict=True))
        first, *_, last = (row["dev_loss"] for row in resumed.history())
        figures = f"dev loss {first:.2f} to {last:.2f}; the weights differ by {gap:.0e}"
        self.say(f"resuming, precision {precision}", figures, last < first and gap == 0)

    def _training(self, corpus: Path, model: str, name: str, **settings: object) -> Training:
        brief = {"steps": 30, "batch_tokens": 1000, "validations": 3, "dropout": 0.1}
        config = TrainConfig.parse({"device": self.device} | brief | settings, "train")
        return Training(corpus / "ids", variant(model, 64), config, self.work / "runs" / name)

    def _train_briefly(self, corpus: Path, model: str, name: str, **settings: object) -> Bundle:
        training = self._training(corpus, model, name, **settings)
        trained = training.run(self.work / "runs" / name / "trained")
        assert trained
        return trained

    def train(self, corpus: Path) -> Path:
        """Time the default recipe, and compare its translations with float32 on the CPU."""
        short = {"steps": 20, "validations": 1} if self.short else {}
        config = TrainConfig.parse({"device": self.device} | short, "train")
        started = time.perf_counter()
        Training(corpus / "ids", ModelSettings(), config, corpus / "runs").run(corpus / "trained")
        seconds, model = time.perf_counter() - started, corpus / "model"
        export_model(trained=corpus / "trained", clean=corpus, tokenized=corpus / "ids", out=model)

        test = list(read_pairs(corpus / "test.tsv"))
        sources, targets = [pair.source for pair in test], [pair.target for pair in test]
        served = corpus_bleu(Translator(model).translate(sources), [targets]).score
        bleu, limit = TARGETS[corpus.name]
        figures = f"BLEU {served:.1f} in {seconds:.0f} s; the target is {bleu} in {limit} s"
        self.say(corpus.name, figures, served >= bleu and seconds <= limit, is_target=True)

        outputs = Translator(model, device=self.device).translate(sources)
        found = corpus_bleu(outputs, [targets]).score
        # A CPU's int8 is further from float32 than the tolerance, so the short form skips it.
        both = (
            Translator(model, device=self.device, exact=self.short),
            Translator(model, exact=True),
        )
        scores = (each.score(sources[:300], targets[:300]) for each in both)
        gap = max(abs(x - y) for x, y in zip(*scores, strict=True))
        figures = f"BLEU {found:.1f}; scores differ from float32 on the CPU by {gap:.0e}"
        passed = abs(found - served) <= BLEU_TOLERANCE and gap <= SCORE_TOLERANCE
        self.say(f"{corpus.name} translated on {self.device}", figures, passed)
        return model

    def rate(self, corpus: Path, model: Path) -> None:
        """Distinct sentences, raw text to raw text. The first round starts the worker processes."""
        lines = list(dict.fromkeys(pair.source for pair in read_pairs(corpus / "train.tsv")))
        lines = lines[: 300 if self.short else 100_000]
        translator, rates = Translator(model, device=self.device), []
        for _ in range(5):
            started = time.perf_counter()
            translator.translate(lines)
            rates.append(len(lines) / (time.perf_counter() - started))
        rate = statistics.median(rates[2:])
        figures = f"{rate:,.0f} sentences/s, at first {rates[0]:,.0f}; target {TARGET_RATE:,}"
        self.say("beam 5", figures, rate >= TARGET_RATE, is_target=True)


@contextmanager
def _waits() -> Iterator[list[warnings.WarningMessage]]:
    """Gives a list that, afterwards, holds torch's warning for each wait of the host for CUDA."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        torch.cuda.set_sync_debug_mode("warn")
        yield caught
        torch.cuda.set_sync_debug_mode("default")
    caught[:] = [one for one in caught if "called a synchronizing" in str(one.message)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    args = parser.parse_args()
    logging.getLogger("attnmt").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        check = Check(args.device, Path(folder))
        spanish = check.prepare("spa-eng", read_splits(args.data / "spa-eng"))
        check.variants(spanish)
        check.resume(spanish, "auto")
        model = check.train(spanish)
        check.rate(spanish, model)
        if not check.short:
            check.resume(spanish, "float16")
            check.synchronisations(spanish, model)
        if (args.data / "europarl").is_dir():
            check.train(check.prepare("europarl", read_splits(args.data / "europarl")))
    if check.failed:
        sys.exit(f"failed: {', '.join(check.failed)}")


if __name__ == "__main__":
    with clean_exit():
        main()
