"""This package has metrics, audits and plots. It trains only a log's missing cost model."""
