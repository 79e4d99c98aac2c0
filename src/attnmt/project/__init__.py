"""A project folder: creating and upgrading it, editing its params, and finding its models."""
