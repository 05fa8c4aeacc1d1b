"""Figures, trees, pages and the PDF, which present the tables of a study."""
