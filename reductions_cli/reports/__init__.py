"""Figures about data and models, as plain values that the commands display."""
