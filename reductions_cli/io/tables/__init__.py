"""Tables: `readers` gives their columns, `inference` their schema, and `dataset` their examples."""
