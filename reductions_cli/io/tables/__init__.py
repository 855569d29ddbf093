"""Tables: CSV, TSV, ARFF and libsvm."""
