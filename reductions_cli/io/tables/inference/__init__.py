"""Schema inference: each column's role, type and statistics, and warnings from them."""
