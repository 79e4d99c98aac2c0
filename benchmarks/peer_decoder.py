"""Translates with a loaded model of a peer, and finds Eole's fastest settings."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.peer import model_folder

# BLEU that the peer may give up for speed and still count. Ours may give up none in training.
SLACK = 0.5
BATCH_SIZES = (64, 128, 256, 512, 1024)

Settings = dict[str, Any]
Timed = tuple[float, list[str]]  # Seconds, and the translations made in them.
Decoder = Callable[[Settings, Sequence[str]], Timed]


def settings(bench: Bench, name: str, beam: int) -> Settings:
    model = str(model_folder(bench, name))
    return {"model_path": model, "beam_size": beam, "batch_size": 256, "compute_dtype": "fp32"}


@contextmanager
def peer_decoder(bench: Bench, programs: Path, script: str = "eole_worker.py") -> Iterator[Decoder]:
    """A function from settings and texts to seconds and translations, loading left out.

    `script` runs in the peers' environment, and answers each line of JSON with one of its own.
    """
    command = [str(programs / "python"), "-P", str(Path(__file__).with_name(script))]
    pipe = subprocess.PIPE
    with (
        bench.log.open("wb") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True) as worker,
    ):

        def decode(settings: Settings, texts: Sequence[str]) -> Timed:
            assert worker.stdin and worker.stdout
            print(json.dumps({"settings": settings, "texts": texts}), file=worker.stdin, flush=True)
            if not (reply := worker.stdout.readline()):
                raise bench.failure(command)
            seconds, outputs = json.loads(reply)
            return seconds, outputs

        yield decode


def fastest(bench: Bench, decode: Decoder, names: Sequence[str], beam: int) -> Settings:
    """The fastest model on dev, then its batch size and number format, by the best of two tries."""
    trials: dict[str, tuple[float, float]] = {}

    def trial(candidate: Settings) -> tuple[float, float]:
        if (key := json.dumps(candidate)) not in trials:
            seconds, outputs = min(decode(candidate, bench.sources("dev")) for _ in range(2))
            trials[key] = seconds, bench.bleu(outputs, "dev").score
            print(f"peer, {key}: {seconds:.2f} s, BLEU {trials[key][1]:.1f}", file=sys.stderr)
        return trials[key]

    best = min((settings(bench, name, beam) for name in names), key=trial)
    plain = [best | {"batch_size": size} for size in BATCH_SIZES]
    # Eole 0.6.4 also offers int8, but fails with an AttributeError when it is chosen.
    halves = [(each, each | {"compute_dtype": "bf16"}) for each in plain]
    good = [half for whole, half in halves if trial(half)[1] >= trial(whole)[1] - SLACK]
    return min(plain + good, key=trial)
