"""Sentence vectors of text, for --embed. Its libraries are imported only when a text needs one."""
