"""Decision rules, which turn a stack's scores into answers."""
