"""Filtering, training and prediction: where data, stacks and learners meet."""
