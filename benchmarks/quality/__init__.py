"""Our loss and time beside the peers', on real data. See docs/results.md."""
