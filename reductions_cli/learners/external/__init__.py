"""These modules run any program as a learner, as a learner file describes."""
