"""The file formats of tables, each read as batches of text cells."""
