"""The default learner: trees, a linear model and a kernel machine."""
