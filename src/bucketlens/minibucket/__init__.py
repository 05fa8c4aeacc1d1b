"""Mini-bucket elimination: the partition plan, and the tables built from it."""
