"""This package is the maths. It has a file for each reduction, and needs only numpy."""
