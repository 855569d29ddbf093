"""Reinforcement learning, reduced to one cost-sensitive classification problem per step."""
