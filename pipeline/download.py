"""Check the params, fingerprint each stage's code, and copy the corpus into data/raw."""

from attnmt.stages.download import download_inputs, download_teachers, prepare_run
from attnmt.stages.runner import run_stage

if __name__ == "__main__":
    run_stage(prepare_run, download_inputs, download_teachers)
