"""Binary learners: the built-in one, and any program that a learner file describes."""
