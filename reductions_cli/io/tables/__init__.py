"""Tables: `readers` gives their cells, `inference` their schema, and `encoding` their examples."""
