"""These modules handle atomic files, zip archives, child processes and threads."""
