"""This package predicts with a trained model."""
