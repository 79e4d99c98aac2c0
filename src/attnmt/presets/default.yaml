# The default recipe, with no overrides: the model, its training and its search go back to the defaults.
