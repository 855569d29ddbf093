"""Planning a stack, making its subproblems and fitting the learner to them."""
