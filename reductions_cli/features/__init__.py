"""These modules hold a table's schema, and make features of its columns by that schema."""
