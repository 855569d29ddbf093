"""Reading and writing many numbers and words at once, as bytes."""
