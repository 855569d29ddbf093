"""This package finds the user's own stages, runs those that are programs, and checks any stage."""
