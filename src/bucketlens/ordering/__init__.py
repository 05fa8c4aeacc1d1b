"""Elimination orderings, and the pseudo-trees that they induce."""
