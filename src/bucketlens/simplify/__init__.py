"""Exact simplification: each step preserves the optimum and maps solutions back."""
