"""This package selects models by cross-validation, for `train --tune` and `compare`."""
