"""Reinforcement learning, reduced to one cost problem for each step."""
