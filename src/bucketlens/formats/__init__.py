"""Model, evidence, ordering and result files: one module for each format."""
