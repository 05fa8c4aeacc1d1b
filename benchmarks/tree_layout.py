"""The time of Graphviz's `dot` and of the contour layout, on pseudo-trees of growing size."""

import numpy as np
from common import measure_min_time, print_table

from bucketlens.report.contour_layout import compute_contour_layout
from bucketlens.report.layout import compute_dot_layout


def create_parents(shape, node_count):
    """A random recursive tree of `shape` "bushy", or a "star" of independent variables."""
    if shape == "star":
        return np.append(-1, np.zeros(node_count, int))
    fractions = np.random.default_rng(0).random(node_count)
    return np.append(-1, (fractions * np.arange(1, node_count + 1)).astype(int))


def iterate_rows():
    for shape in ("bushy", "star"):
        for node_count in (1_500, 3_000, 6_000):
            parents = create_parents(shape, node_count)
            yield {
                "Tree": shape,
                "Buckets": node_count,
                "`dot` (s)": measure_min_time(compute_dot_layout, parents, runs=1),
                "Contour (s)": measure_min_time(compute_contour_layout, parents, runs=1),
            }


if __name__ == "__main__":
    print_table(iterate_rows())
