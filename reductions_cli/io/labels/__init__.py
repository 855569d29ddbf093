"""Labels and answers as text: a codec for each kind of label."""
