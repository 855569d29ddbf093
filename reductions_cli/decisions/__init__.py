"""A decision rule turns a stack's scores into the predictions that a user gets."""
