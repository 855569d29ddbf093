"""These modules parse and format many numbers and words at once, and read YAML."""
