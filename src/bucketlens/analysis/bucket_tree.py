"""The rows of one run's buckets as a tree."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bucketlens.runtime.arrays import Ints

ErrorKind = Literal["absolute", "relative"]


class BucketTree:
    """Columns as arrays by node, in depth-first preorder. Node 0 is a virtual root."""

    def __init__(self, buckets: pd.DataFrame) -> None:
        self.rows = buckets.sort_values("node")
        self.variable, self.depth = self["variable"], self["depth"]
        self.variable[0] = self.depth[0] = -1
        parents = self.rows["parent"].to_numpy(np.int64, na_value=-1)
        self.parent: Ints = np.append(-1, pd.Index(self.variable).get_indexer(parents))

    def __len__(self) -> int:
        return len(self.rows) + 1

    def __getitem__(self, column: str) -> NDArray[Any]:
        """The values of `column`, after a zero for the root."""
        return np.insert(self.rows[column].to_numpy(), 0, 0) if len(self.rows) else np.zeros(1, int)

    @cached_property
    def size(self) -> Ints:
        """The number of nodes in each node's subtree."""
        sizes, parents = [1] * len(self), self.parent.tolist()
        for node in range(len(self) - 1, 0, -1):
            sizes[parents[node]] += sizes[node]
        return np.array(sizes)

    def sum_subtrees(self, values: NDArray[Any]) -> NDArray[Any]:
        totals = np.append(0, np.cumsum(values))
        sums: NDArray[Any] = totals[np.arange(len(self)) + self.size] - totals[:-1]
        return sums
