"""These are the binary learners: the default one, Python objects, and any program."""
