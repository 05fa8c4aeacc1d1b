"""The horizontal position of each node of a tree, from Graphviz's `dot`."""

import numpy as np
import pygraphviz

from bucketlens.report.contour_layout import compute_contour_layout
from bucketlens.runtime.arrays import Floats, Ints

MAX_DOT_NODES = 3000  # its time is quadratic on wide trees: see docs/performance.md
CHAIN_WEIGHT = 100  # of an edge to a tallest child, which `dot` then draws vertically
_POINTS_PER_INCH = 72


def compute_layout(parent: Ints) -> Floats:
    """Return each node's column, from 0. Nodes of one depth are at least one column apart.

    In `parent`, node 0 is the root and parents precede their children.
    """
    if len(parent) > MAX_DOT_NODES:
        return compute_contour_layout(parent).astype(float)
    return compute_dot_layout(parent)


def compute_dot_layout(parent: Ints) -> Floats:
    weights = np.where(mark_tallest_children(parent), CHAIN_WEIGHT, 1)
    edges = "".join(f"{parent[n]}->{n}[weight={weights[n]}];" for n in range(1, len(parent)))
    # A node and its gap are an inch wide, so inches are columns.
    attributes = 'nodesep=0.25;splines=none;node[width=0.75,fixedsize=true,shape=box,label=""];'
    graph = pygraphviz.AGraph(string=f"digraph{{{attributes}0;{edges}}}")
    graph.layout("dot")
    positions = (graph.get_node(node).attr["pos"] for node in range(len(parent)))
    x = np.array([float(position.partition(",")[0]) for position in positions])
    columns: Floats = (x - x.min()) / _POINTS_PER_INCH
    return columns


def mark_tallest_children(parent: Ints) -> list[bool]:
    """For each node, whether it is the first of its parent's children with the tallest subtree."""
    parents = parent.tolist()
    heights, tallest = [0] * len(parents), [0] * len(parents)
    for node in range(len(parents) - 1, 0, -1):
        if heights[node] + 1 >= heights[parents[node]]:
            heights[parents[node]], tallest[parents[node]] = heights[node] + 1, node
    return [node > 0 and tallest[above] == node for node, above in enumerate(parents)]


def compute_rows(parent: Ints) -> Ints:
    """Each node's distance from the root."""
    rows = [0] * len(parent)
    for node, above in enumerate(parent.tolist()[1:], 1):
        rows[node] = rows[above] + 1
    return np.array(rows)
