"""One thread of an EDAC search: its state, and the length of its dives."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.search.edac.branching import DECISION
from bucketlens.search.edac.dive import LEVEL, OUTCOME, dive
from bucketlens.search.edac.layout import Layout
from bucketlens.search.edac.state import create_state, grow_trail

_MAX_ROWS = 256  # of a large table that propagation reads
# Work is counted in table rows, not seconds, so that a run on one thread is reproducible.
_MIN_WORK, _MAX_WORK = 1 << 14, 1 << 23
_LEARNED_FIELDS = ("weight", "keeping_gain", "removing_gain")
_DIVE_OVERHEAD = 30_000  # of the Python code around a dive
_MIN_REPLAY_SHARE, _MAX_REPLAY_SHARE = 0.05, 0.1  # of the work, for returning to open nodes


class OpenNode(NamedTuple):
    """The first `depth` decisions of `path`, and then the opposite of the next if `is_opposite`."""

    path: NDArray[Any]
    depth: int
    is_opposite: bool


ROOT = OpenNode(np.zeros(0, DECISION), 0, False)


class Worker:
    """Costs are without the layout's constant. `first_work` is the length of the first dive."""

    def __init__(self, layout: Layout, min_improvement: float, first_work: int = 0) -> None:
        self.state = create_state(layout, _MAX_ROWS)
        self._control = self.state.control[0]
        self._control["min_improvement"] = min_improvement
        max_depth = int(layout.variables["unary"][-1]) + 1  # each decision removes a value
        self._path, self._levels = np.zeros(max_depth, DECISION), np.zeros(max_depth, LEVEL)
        self._outcomes, self._values = np.zeros(1, OUTCOME), np.zeros_like(layout.order)
        self.unary_costs = np.zeros(max_depth - 1)  # at the node of the last dive
        self.dive_work = 0
        self._exchanged: list[Floats] = []
        self._first_depth, self._max_work, self._work, self._replay_work = (
            0,
            first_work or _MIN_WORK,
            0,
            0,
        )

    @property
    def node_count(self) -> int:
        """The nodes of the last dive."""
        return int(self._control["nodes"])

    def run_dive(self, node: OpenNode, limit: float, max_nodes: int) -> Ints | None:
        """Search below `node` for a while, and return any solution below `limit`."""
        depth = self._first_depth = node.depth + node.is_opposite
        self._path[:depth], self._control["limit"] = node.path[:depth], limit
        if node.is_opposite:
            self._path["is_kept"][node.depth] = 0
        self._outcomes[0] = depth, math.inf, 0, False, False
        arrays = self._path, self._levels, self._outcomes, self._values, self.unary_costs
        dive(self.state, *arrays, self._max_work, max_nodes)
        _, _, replay_work, has_solution, is_trail_full = self._outcomes[0].item()
        if is_trail_full:
            self.state = grow_trail(self.state)
        self.dive_work = int(self._control["work"]) + _DIVE_OVERHEAD
        self._work += self.dive_work
        self._replay_work += replay_work + _DIVE_OVERHEAD
        if self._replay_work > _MAX_REPLAY_SHARE * self._work:
            self._max_work = min(2 * self._max_work, max(_MAX_WORK, 4 * replay_work))
        elif self._replay_work < _MIN_REPLAY_SHARE * self._work:
            self._max_work = max(self._max_work // 2, _MIN_WORK)
        return self._values if has_solution else None

    def exchange_statistics(self, shared: list[Floats]) -> None:
        """Add what the last dives have learned to `shared`, and take what other workers added."""
        statuses = self.state.statuses
        arrays = [self.state.weights, *(statuses[name] for name in _LEARNED_FIELDS)]
        if not shared:
            shared += [array.copy() for array in arrays]
        else:
            for array, total, previous in zip(
                arrays, shared, self._exchanged or arrays, strict=True
            ):
                total += array - previous
                array[:] = np.maximum(total, 0)
        self._exchanged = [array.copy() for array in arrays]

    def iterate_open_nodes(self) -> Iterator[tuple[float, OpenNode]]:
        """Yield what the last dive left to search, with bounds, from the top down."""
        depth, bound, *_ = self._outcomes[0].item()
        if bound == math.inf:
            return
        path, limit = self._path[:depth].copy(), float(self._control["limit"])
        bounds = self._levels["open_bound"][self._first_depth : depth].tolist()
        for level, open_bound in enumerate(bounds, self._first_depth):
            if open_bound < limit:
                yield open_bound, OpenNode(path, level, True)
        yield bound, OpenNode(path, depth, False)
