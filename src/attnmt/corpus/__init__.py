"""Sentence pairs: fetching, reading, cleaning and splitting them."""
