"""The work folder of a benchmark: its data, its logs and the figures measured so far."""

import json
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path
from typing import Any

from sacrebleu.metrics import BLEU

from attnmt import paths
from attnmt.common.pairs import Pair, read_pairs
from attnmt.corpus.config import SPLITS
from attnmt.errors import UserError
from attnmt.paths import project_root


def read_splits(folder: Path | None) -> dict[str, list[Pair]]:
    """English-tab-Spanish files in `folder`, or else the split that the pipeline made."""
    files = {name: (folder or project_root() / paths.CLEAN) / f"{name}.tsv" for name in SPLITS}
    if missing := [str(file) for file in files.values() if not file.is_file()]:
        raise UserError(
            f"there is no {', '.join(missing)}: give a folder with train.tsv, dev.tsv and "
            "test.tsv (English, tab, Spanish), or run `dvc repro clean` first"
        )
    splits = {}
    for name, file in files.items():
        splits[name] = list(_read_english_spanish(file) if folder else read_pairs(file))
        if {pair[2:] for pair in splits[name]} != {("es", "en")}:
            raise UserError(f"{file}: the benchmark needs Spanish-to-English pairs in every split")
    return splits


def read_lines(file: Path) -> list[str]:
    try:
        return [line for line in file.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not UTF-8 text: {error}") from None


def write_lines(file: Path, lines: Iterable[str]) -> Path:
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return file


def _read_english_spanish(file: Path) -> Iterable[Pair]:
    for line in read_lines(file):
        english, tab, rest = line.partition("\t")
        if not tab:
            raise UserError(f"{file}: expected English, tab, Spanish, but found {line[:60]!r}")
        yield Pair(rest.partition("\t")[0], english, "es", "en")


class Bench:
    """Figures are saved as they come, so that parts can be run one after another."""

    def __init__(self, work: Path, splits: dict[str, list[Pair]]) -> None:
        self.work, self.splits = work.resolve(), splits
        self.log = self.work / "last-command.log"
        self._file = self.work / "results.json"
        data = sha256(json.dumps(splits).encode()).hexdigest()
        self.results: dict[str, Any] = {"data": data}
        if self._file.is_file():
            self.results = json.loads(self._file.read_bytes())
        elif self.work.exists() and any(self.work.iterdir()):
            raise UserError(f"{work} holds other files: give --work a folder of its own")
        if self.results.get("data") != data:
            raise UserError(f"{work} holds results for other data: give another --work folder")
        self.work.mkdir(parents=True, exist_ok=True)
        self._save()
        # Rates are taken on distinct sentences, so that no system gains by spotting repeats.
        self.sources = list(dict.fromkeys(pair.source for pair in splits["test"]))

    def record(self, part: str, name: str, figures: Any) -> None:
        print(f"{part}, {name}: {figures}", file=sys.stderr)
        self.results.setdefault(part, {})[name] = figures
        self._save()

    def bleu(self, outputs: Sequence[str]) -> float:
        """As `sacrebleu test.en -i output` gives it, from the translations of `self.sources`."""
        found = dict(zip(self.sources, outputs, strict=True))
        test = self.splits["test"]
        hypotheses = [found[pair.source] for pair in test]
        return BLEU().corpus_score(hypotheses, [[pair.target for pair in test]]).score

    def seconds(
        self, command: Sequence[str | Path], cwd: Path | None = None, piped: Path | None = None
    ) -> float:
        """Time a command from start to exit. `piped` is sent to it through a real pipe."""
        text = piped.read_bytes() if piped else b""
        with ExitStack() as files:
            output = files.enter_context((self.work / "last-command.out").open("wb"))
            log = files.enter_context(self.log.open("wb"))
            start = time.perf_counter()
            done = subprocess.run(command, cwd=cwd, input=text, stdout=output, stderr=log)
            seconds = time.perf_counter() - start
        if done.returncode:
            raise self.failure(command)
        return seconds

    def failure(self, command: Sequence[str | Path]) -> UserError:
        tail = self.log.read_text(errors="replace")[-2000:]
        return UserError(f"`{' '.join(map(str, command))}` failed:\n{tail}")

    def _save(self) -> None:
        self._file.write_text(json.dumps(self.results, indent=2) + "\n")
