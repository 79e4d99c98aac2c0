"""Greedy, sampled and beam search, blind to the architecture."""
