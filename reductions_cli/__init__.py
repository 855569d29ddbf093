"""Learning reductions as unix filters."""

__version__ = "0.1.0"
