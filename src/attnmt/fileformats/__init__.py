"""Parsers that corpora and documents share. Each module imports its own library."""
