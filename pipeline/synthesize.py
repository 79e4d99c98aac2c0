"""Write back-translated and distilled pairs to data/synthetic."""

from attnmt.stages.runner import run_stage
from attnmt.stages.synthesize import synthesize_pairs

if __name__ == "__main__":
    run_stage(synthesize_pairs)
