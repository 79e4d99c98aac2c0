"""The export stage: models/trained in, models/model out."""

import filecmp
import shutil
from pathlib import Path

import numpy as np

from attnmt import paths
from attnmt.errors import UserError
from attnmt.model.bundle import CONFIG, Bundle

_CALIBRATION_PAIRS = 128


def export_model(
    *,
    trained: Path = paths.TRAINED,
    clean: Path = paths.CLEAN,
    tokenized: Path = paths.TOKENIZED,
    out: Path = paths.MODEL,
) -> Bundle:
    """Copy the trained model, and add the corpus's profile and the int8 ONNX graphs."""
    # Seconds to import, so after the runner's checks.
    from attnmt.export.graphs import export
    from attnmt.export.profile import learn_profile
    from attnmt.inference.profile import Profile
    from attnmt.model.weights import load_network
    from attnmt.training.batches import Split

    bundle = Bundle.open(trained)
    if not filecmp.cmp(trained / "source.model", tokenized / "source.model", shallow=False):
        raise UserError(f"{trained} was not trained on {tokenized}: run the pipeline from `train`")
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(trained, out, ignore=lambda *_: [CONFIG], copy_function=shutil.copyfile)
    # A fine-tuned model still reads what its parent did, and its own corpus may be small.
    parent = Bundle.open(tokenized / "parent") if bundle.parent else None
    if parent and parent.translates(bundle.directions):
        Profile.load(parent).save(out)
    else:
        learn_profile(clean / "train.tsv", tokenized).save(out)
    split = Split(tokenized, "train")
    rows = np.linspace(0, len(split.target.lengths) - 1, _CALIBRATION_PAIRS).astype(int)
    sample = split.batch(rows)
    export(load_network(bundle), out, sample.source, sample.previous)
    return Bundle.seal(
        out,
        directions=bundle.directions,
        training_key=bundle.training_key,
        params=bundle.params,
        data=bundle.data,
        parent=bundle.parent,
    )
