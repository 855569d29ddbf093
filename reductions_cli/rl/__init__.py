"""These modules reduce reinforcement learning to a cost-sensitive problem for each step."""
