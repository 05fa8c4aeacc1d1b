"""The papers' open questions on look-ahead, answered from the table of searches."""
