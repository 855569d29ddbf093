"""These modules run Python classifier objects as learners, in this process."""
