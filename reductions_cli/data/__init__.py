"""This package holds labels, features and folds, whatever format they came from."""
