"""Files and child processes that never outlive a run."""
