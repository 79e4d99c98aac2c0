"""Engines that run a saved network for the search."""
