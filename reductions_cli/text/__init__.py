"""Reading and writing text: VW lines, reduced streams and predictions."""
