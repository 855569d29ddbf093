"""A table's columns as features: its schema, and the featurizer that applies it."""
