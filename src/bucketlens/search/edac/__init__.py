"""Branch and bound that maintains existential directional arc consistency (EDAC)."""
