"""`train --tune`: choosing a stack and the learner's settings by validation."""
