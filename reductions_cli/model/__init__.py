"""A trained model is plain data, which knows no file and no learner's code."""
