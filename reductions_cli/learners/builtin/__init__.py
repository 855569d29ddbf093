"""The default learner mixes trees, a linear model and a kernel machine."""
