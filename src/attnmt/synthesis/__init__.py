"""Synthetic training pairs: back-translation and distillation."""
