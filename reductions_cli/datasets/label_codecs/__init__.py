"""A label codec reads one kind of label from a batch, as arrays."""
