"""Engines that run a network, and the searches over them: greedy, sampled and beam."""
