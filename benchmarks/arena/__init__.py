"""These benchmarks use six tables of TabArena, which are not shipped."""
