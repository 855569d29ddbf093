"""These modules make sentence embeddings for --embed. They import their libraries on first use."""
