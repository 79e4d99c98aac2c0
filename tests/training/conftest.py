import shutil

import pytest

from attnmt.common.pairs import Pair, write_pairs
from attnmt.corpus.synthetic import generate
from attnmt.stages.tokenize import write_inputs
from attnmt.text.config import TokenizeConfig
from attnmt.training.config import TrainConfig
from attnmt.training.fit import Training
from tests.model.variants import variant

PAIRS = [Pair(spanish, english, "es", "en") for english, spanish in generate(1540, seed=2)]


@pytest.fixture(scope="session")
def tokenize(tmp_path_factory):
    def run(train=PAIRS[40:], dev=PAIRS[:40], parent=None, **settings):
        clean = tmp_path_factory.mktemp("clean")
        for split, pairs in {"train": train, "dev": dev, "test": []}.items():
            write_pairs(clean / f"{split}.tsv", pairs)
        write_inputs(clean, clean / "ids", TokenizeConfig(**settings), parent)
        return clean / "ids"

    return run


@pytest.fixture(scope="session")
def ids(tokenize):
    return tokenize()


@pytest.fixture
def train(tmp_path):
    def run(ids, model="default", out="model", report=lambda row: None, **settings):
        small = {"steps": 150, "batch_tokens": 300, "validations": 1, "precision": "float32"}
        config = TrainConfig(**small | settings)
        fit = Training(ids, variant(model, width=32), config, tmp_path / "checkpoints")
        trained = fit.run(tmp_path / out, report)
        shutil.rmtree(fit.checkpoints.folder)
        return trained

    return run
