"""The reverse stage: data/clean in, models/reverse out, if there is text to back-translate."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from attnmt import paths
from attnmt.common.files import write_json
from attnmt.common.pairs import (
    MONOLINGUAL,
    Direction,
    Pair,
    part_numbers,
    read_pairs,
    read_parts,
    write_pairs,
    write_parts,
)
from attnmt.synthesis.config import ReverseConfig


def reverse_model(reverse: ReverseConfig) -> None:
    """Train a model from the target language to the source, unless none is needed or one is given.

    It has the default network and recipe, so that changing the main model's does not retrain it.
    """
    shutil.rmtree(paths.REVERSE, ignore_errors=True)
    needed = (paths.CLEAN / MONOLINGUAL).is_file() and reverse.model is None
    model_id = _train(reverse) if needed else None
    write_json(paths.REVERSE / paths.COPY_NOTE, {"ref": None, "id": model_id})


@contextmanager
def reversed_inputs(config: ReverseConfig) -> Iterator[Path]:
    """A temporary folder with the reversed splits, and their token ids in `ids`."""
    from attnmt.stages.tokenize import write_inputs
    from attnmt.text.config import TokenizeConfig

    with TemporaryDirectory(dir=paths.CLEAN.parent, prefix=".", suffix=".partial") as scratch:
        _write_reversed(next(read_pairs(paths.CLEAN / MONOLINGUAL))[2:], folder := Path(scratch))
        write_inputs(folder, folder / "ids", TokenizeConfig(seed=config.seed), None)
        yield folder


def _train(config: ReverseConfig) -> str:
    from filelock import Timeout

    from attnmt.model.config import ModelSettings
    from attnmt.stages.export import export_model
    from attnmt.tracking.runs import training_lock
    from attnmt.training.config import TrainConfig
    from attnmt.training.fit import Training

    print("Training the reverse model, which will back-translate.", file=sys.stderr)
    train = TrainConfig(steps=config.steps, seed=config.seed, device=config.device)
    checkpoints = paths.project_root() / paths.CHECKPOINTS / "reverse"
    with reversed_inputs(config) as clean:
        ids, trained, out = clean / "ids", clean / "trained", paths.REVERSE / paths.COPY_MODEL
        training = Training(ids, ModelSettings(width=config.width), train, checkpoints)
        with training_lock(training.key):
            training.run(trained)
        model = export_model(trained=trained, clean=clean, tokenized=ids, out=out)
    # This one's checkpoints stay, so that other monolingual text costs no second training.
    for folder in set(checkpoints.iterdir()) - {training.checkpoints.folder}:
        with suppress(Timeout), training_lock(folder.name).acquire(blocking=False):
            shutil.rmtree(folder, ignore_errors=True)
    return model.id


def _write_reversed(direction: Direction, out: Path) -> None:
    """Write the splits of this direction with their sides swapped. Test is not needed."""
    parts, counts = read_parts(paths.CLEAN), Counter[int]()

    def train() -> Iterator[Pair]:
        pairs = read_pairs(paths.CLEAN / "train.tsv")
        for pair, part in zip(pairs, part_numbers(parts), strict=True):
            if pair[2:] == direction:
                counts[part] += 1
                yield pair.reversed()

    write_pairs(out / "train.tsv", train())
    write_parts(out, [parts[part]._replace(pairs=count) for part, count in counts.items()])
    dev = read_pairs(paths.CLEAN / "dev.tsv")
    write_pairs(out / "dev.tsv", (pair.reversed() for pair in dev if pair[2:] == direction))
    write_pairs(out / "test.tsv", [])
