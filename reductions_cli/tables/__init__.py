"""Tables and other formats, to and from VW lines."""
