"""Graphical models as sums of cost tables, and exact transformations of them."""
