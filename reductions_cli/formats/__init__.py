"""These modules turn bytes into rows, and read and write our own files. See formats/README.md."""
