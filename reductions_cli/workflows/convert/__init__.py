"""The `convert` verb turns any format into VW lines, and those into libsvm or CSV."""
