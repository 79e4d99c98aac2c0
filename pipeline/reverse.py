"""Train the model that back-translates corpus.monolingual, and write models/reverse."""

from attnmt.stages.reverse import reverse_model
from attnmt.stages.runner import run_stage

if __name__ == "__main__":
    run_stage(reverse_model)
