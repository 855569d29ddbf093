"""Any program as a learner, described by a learner file."""
