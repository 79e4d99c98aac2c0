# The default recipe, with no overrides: every setting but the corpus goes back to its default.
