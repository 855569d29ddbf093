"""The `predict` verb gives a model's predictions as lines, as a table or as an array."""
