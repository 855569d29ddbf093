"""These modules write predictions as text, CSV and JSON, and parse another program's."""
