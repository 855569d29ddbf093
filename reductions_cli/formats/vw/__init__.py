"""These modules read Vowpal Wabbit's text format."""
