"""What each verb does. The commands and the Python interface both call these modules."""
