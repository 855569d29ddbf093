"""These modules open each format of table as a `TableFile`."""
