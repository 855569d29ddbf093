"""Metrics, audits and plots. It trains only what a log lacks: a cost model, and propensities."""
