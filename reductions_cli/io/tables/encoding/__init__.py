"""A table's cells as features and labels, by its schema."""
