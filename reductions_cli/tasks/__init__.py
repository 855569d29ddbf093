"""A file for each kind of problem."""
