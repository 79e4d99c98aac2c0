"""The work folder for one corpus: its data, its logs and the figures measured so far."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from sacrebleu.metrics import BLEU
from sacrebleu.metrics.bleu import BLEUScore

from attnmt.errors import UserError
from benchmarks.corpora import Splits

# From so many target words to train on, a corpus is large: the peer is stopped by the clock.
LARGE = 2_000_000
ROOT = Path(__file__).parent.parent

Command = Sequence[str | Path]


def write_lines(file: Path, lines: Iterable[str]) -> Path:
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return file


def count_words(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)


class Bench:
    """Saves figures as they come, so that parts can be run one after another.

    Its folder in `work` is named by a hash of the pairs, so other data never meets these figures.
    """

    def __init__(self, work: Path, splits: Splits) -> None:
        self.splits = splits
        self.direction = splits["train"][0][2:]
        self.large = count_words(pair.target for pair in splits["train"]) >= LARGE
        digest = sha256(json.dumps(splits).encode()).hexdigest()[:8]
        self.work = work.resolve() / "-".join([*self.direction, digest])
        self.work.mkdir(parents=True, exist_ok=True)
        self.log, self.output = self.work / "last-command.log", self.work / "last-command.out"
        self._file = self.work / "results.json"
        self.results: dict[str, Any] = {}
        if self._file.is_file():
            self.results = json.loads(self._file.read_bytes())

    def record(self, part: str, name: str, figures: Any) -> None:
        print(f"{part}, {name}: {figures}", file=sys.stderr)
        self.results.setdefault(part, {})[name] = figures
        self._file.write_text(json.dumps(self.results, indent=2) + "\n")

    def sources(self, split: str = "test") -> list[str]:
        """A split's distinct sentences, so that no system gains by spotting repeats."""
        return list(dict.fromkeys(pair.source for pair in self.splits[split]))

    def bleu(self, outputs: Sequence[str], split: str = "test") -> BLEUScore:
        """Score the translations of `sources(split)`, as `sacrebleu test.en -i output` does."""
        found = dict(zip(self.sources(split), outputs, strict=True))
        pairs = self.splits[split]
        hypotheses = [found[pair.source] for pair in pairs]
        return BLEU().corpus_score(hypotheses, [[pair.target for pair in pairs]])

    def scores(self, translate: Callable[[list[str]], Sequence[str]]) -> dict[str, float]:
        """A system's BLEU on dev, by which choices are made, and on test, which is reported."""
        dev, test = (self.bleu(translate(self.sources(s)), s).score for s in ("dev", "test"))
        return {"dev_bleu": dev, "bleu": test}

    def seconds(
        self, command: Command, cwd: Path | None = None, piped: Path | None = None
    ) -> float:
        """Time a command from start to exit. `piped` is sent to it through a real pipe."""
        text = piped.read_bytes() if piped else b""
        with self.output.open("wb") as output, self.log.open("wb") as log:
            start = time.perf_counter()
            done = subprocess.run(command, cwd=cwd, input=text, stdout=output, stderr=log)
            seconds = time.perf_counter() - start
        if done.returncode:
            raise self.failure(command)
        return seconds

    def failure(self, command: Command) -> UserError:
        tail = self.log.read_text(errors="replace")[-2000:]
        return UserError(f"`{' '.join(map(str, command))}` failed:\n{tail}")
