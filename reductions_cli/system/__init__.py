"""Operating-system plumbing: atomic files, zip archives, child processes and threads."""
