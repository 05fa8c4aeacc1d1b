"""Seeded generators modelled on the three benchmarks. Run the package to write `instances/`."""
