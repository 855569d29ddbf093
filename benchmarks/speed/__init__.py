"""The speed and memory of our own code, beside its peers. docs/speed.md has the results."""
