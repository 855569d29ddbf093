"""Model selection by cross-validation: `train --tune` and `compare`."""
