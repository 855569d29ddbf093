"""These modules infer a table's schema and labels, and warn of data drift and target leakage."""
