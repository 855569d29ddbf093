"""Reading and writing files: examples, reduced streams and models."""
