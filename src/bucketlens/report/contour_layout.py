"""A tree layout in linear time, for trees that are too large for `dot`."""

from dataclasses import dataclass

import numpy as np

from bucketlens.runtime.arrays import Ints


@dataclass
class _Contour:
    """A subtree's outermost columns in each row, deepest first, with its root in column 0."""

    left: list[int]
    right: list[int]

    def merge(self, other: _Contour, side: int) -> int:
        """Attach `other`, which is no taller, on the `side` +1 or -1; return its root's column."""
        near, facing, far = (
            (self.right, other.left, other.right)
            if side > 0
            else (self.left, other.right, other.left)
        )
        row_count = len(facing)
        overlaps = (side * (a - b) for a, b in zip(near[-row_count:], facing, strict=True))
        offset = side * (max(overlaps) + 1)
        near[-row_count:] = [column + offset for column in far]
        return offset


def compute_contour_layout(parent: Ints) -> Ints:
    """Each node's column. The tallest child is under its parent, and the others alternate sides."""
    parents = parent.tolist()
    subtrees: list[list[tuple[int, _Contour]]] = [[] for _ in parents]
    offsets = [0] * len(parents)
    for node in reversed(range(len(parents))):
        children = sorted(subtrees.pop(), key=lambda child: (-len(child[1].left), child[0]))
        contour = children[0][1] if children else _Contour([], [])
        for index, (child, other) in enumerate(children[1:]):
            offsets[child] = contour.merge(other, -1 if index % 2 else 1)
        contour.left.append(0)
        contour.right.append(0)
        if node:
            subtrees[parents[node]].append((node, contour))
    for node in range(1, len(parents)):
        offsets[node] += offsets[parents[node]]
    columns: Ints = np.array(offsets, np.int64) - min(offsets)
    return columns
