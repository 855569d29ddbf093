"""Metrics, audits and plots. Nothing here trains a model."""
