"""This package has a file for each kind of problem."""
