"""Vowpal Wabbit text lines."""
