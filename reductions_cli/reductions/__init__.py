"""The maths: a file per reduction, over numpy alone."""
