"""These modules do the work of each verb, for both the commands and the Python interface."""
