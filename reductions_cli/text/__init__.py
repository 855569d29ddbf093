"""Vectorised parsing and formatting of numbers and words, as bytes."""
