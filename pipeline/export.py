"""Add int8 ONNX graphs to the trained model, and write models/model."""

from attnmt.stages.export import export_model
from attnmt.stages.runner import run_stage

if __name__ == "__main__":
    run_stage(export_model)
