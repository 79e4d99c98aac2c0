"""Score models/model on the test set."""

from attnmt.stages.evaluate import evaluate_model
from attnmt.stages.runner import run_stage

if __name__ == "__main__":
    run_stage(evaluate_model)
