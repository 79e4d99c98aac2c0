"""The stages of the pipeline, one module each, as functions that a notebook can call."""
