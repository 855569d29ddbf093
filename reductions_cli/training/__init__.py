"""This package plans a stack, makes its subproblems and fits the learner to them."""
