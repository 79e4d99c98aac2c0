"""Complete the model's MLflow run, and register it."""

from attnmt.stages.register import register_model
from attnmt.stages.runner import run_stage

if __name__ == "__main__":
    run_stage(register_model)
