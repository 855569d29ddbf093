"""`reductions convert`: any format to VW lines, and those to libsvm or CSV."""
