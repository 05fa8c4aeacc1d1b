"""Entry points that compose the stages, from a model to a result."""
