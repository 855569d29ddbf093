"""These modules turn batches of rows into `Examples`, and resolve the problem that they pose."""
