"""Learning reductions as unix filters."""

__version__ = "0.2.0"
