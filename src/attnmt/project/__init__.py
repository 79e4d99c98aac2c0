"""A project folder: laying it out, editing its params and running DVC in it."""
