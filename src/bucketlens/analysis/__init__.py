"""Statistics and conclusions from tidy tables. Nothing here draws, or reads a stage file."""
