"""These modules are the command line, with a file for each command."""
