"""Train on data/tokenized, and write models/trained."""

from attnmt.stages.runner import run_stage
from attnmt.stages.train import train_model

if __name__ == "__main__":
    run_stage(train_model)
