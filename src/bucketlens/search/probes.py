"""Predict the effort of a proof, by short searches with rising limits on the cost.

A probe looks for a solution below a threshold. One that finds none proves that threshold as a lower
bound. Its nodes grow about as a power of the threshold's distance from the MBE bound.
"""

import math
import time
from statistics import linear_regression
from typing import NamedTuple

from bucketlens.minibucket.buckets import Offsets
from bucketlens.minibucket.elimination import Heuristic
from bucketlens.minibucket.paths import measure_typical_error
from bucketlens.runtime.budget import Budget
from bucketlens.search.depth_first import DepthFirstSearch
from bucketlens.search.options import PROBE_CACHE_BYTES, SearchOptions

_NODE_GROWTH = 2.5  # from one probe to the next
_FIRST_SHARE = 1 / 16  # of the gap
_FIRST_PROBE_NODES = 200_000
_FITTED_COUNT = 4
_TYPICAL_POWER = 4
# Ties and dead ends give the first probes a plateau, so the power rises with the distance.
_MIN_POWER, _FAR_POWER, _FAR_RATIO = 2, 4, 6
_SLICE_ROWS = 1 << 16


class Probe(NamedTuple):
    distance: float  # of its threshold from the MBE bound
    nodes: int
    seconds: float


class Prober:
    """Probes of one heuristic. Its `values` are the best solution that they came across."""

    def __init__(
        self, heuristic: Heuristic, min_improvement: float, cache_bytes: int = PROBE_CACHE_BYTES
    ) -> None:
        self.heuristic, self._min_improvement = heuristic, min_improvement
        self._options = SearchOptions(cache_bytes=cache_bytes)
        self.probes: list[Probe] = []  # those that finished
        self.bound = heuristic.lower_bound
        self.values: Offsets | None = None
        self.is_proved = False  # whether `bound` is the optimum, or reaches the limit
        self.node_count = 0  # of all probes
        self._ceiling = math.inf  # the distance of the latest probe, if it did not finish

    def run(
        self, limit: float, max_nodes: float, budget: Budget, deadline: float = math.inf
    ) -> None:
        """Probe up to the cost `limit`, within `max_nodes` in all and until `deadline`."""
        base = self.heuristic.lower_bound
        while not (self.is_proved or budget.is_exhausted or budget.elapsed >= deadline):
            if self.bound >= limit:
                self.is_proved = True
                return
            distance = self._choose_distance(limit - base)
            remaining = max_nodes - self.node_count
            if remaining <= (self.probes[-1].nodes * 1.5 if self.probes else 0):
                return
            threshold = limit if distance >= limit - base else base + distance
            if not self.probes:  # keep nodes for a lower threshold, in case this one is too high
                remaining = min(remaining / 4, max(_FIRST_PROBE_NODES, self.node_count))
            self._run_probe(distance, threshold, remaining, budget, deadline)

    def _choose_distance(self, gap: float) -> float:
        if not self.probes:
            return min(
                gap * _FIRST_SHARE, measure_typical_error(self.heuristic) / 4, self._ceiling / 8
            )
        last = self.probes[-1].distance
        factor = min(2.0, _NODE_GROWTH ** (1 / max(self._fit_power(), 0.1)))
        # Nothing changes until the threshold passes the bound that the last probe returned.
        distance = max(
            last * factor, self.bound - self.heuristic.lower_bound + self._min_improvement
        )
        return min(gap, distance)

    def _run_probe(
        self, distance: float, threshold: float, max_nodes: float, budget: Budget, deadline: float
    ) -> None:
        engine = DepthFirstSearch(self.heuristic, self._options, self._min_improvement)
        counters, start_time = engine.space.counters[0], time.process_time()
        node_limit = int(min(max(1, max_nodes), 2**62))
        while not engine.is_finished and counters["nodes"] < node_limit:
            engine.advance(min(_SLICE_ROWS, 4096 + counters["rows"]), node_limit, threshold)
            if budget.is_exhausted or budget.elapsed >= deadline:
                break
        self.node_count += max(int(counters["nodes"]), 1)
        if not engine.is_finished:
            self._ceiling = distance
            return
        seconds, self._ceiling = time.process_time() - start_time, math.inf
        self.probes.append(Probe(distance, max(int(counters["nodes"]), 1), seconds))
        if (values := engine.extract_solution(threshold)) is not None:
            self.values, self.is_proved = values.copy(), True
        self.bound = max(self.bound, float(engine.space.frames["best_cost"][0]))

    def _fit_power(self, count: int = 2) -> float:
        """The slope of log nodes against log distance, on the last `count` probes."""
        points = [(math.log(p.distance), math.log(p.nodes)) for p in self.probes[-count:]]
        if len({x for x, _ in points}) < 2:
            return 0.0
        return linear_regression(*zip(*points, strict=True)).slope

    def predict_bound(self, node_count: float) -> float:
        """The bound that one probe of `node_count` nodes would prove, to compare heuristics."""
        if not self.probes:
            return self.bound
        last = self.probes[-1]
        distance = min(
            self._ceiling, last.distance * (node_count / last.nodes) ** (1 / _TYPICAL_POWER)
        )
        return max(self.bound, self.heuristic.lower_bound + distance)

    def predict_nodes(self, limit: float) -> float:
        """The nodes that proving `limit` would take; infinite if no probe finished."""
        if self.is_proved:
            return self.probes[-1].nodes if self.probes else 1
        if not self.probes or limit == math.inf:
            return math.inf
        slope, last = self._fit_power(_FITTED_COUNT), self.probes[-1]
        ratio = max(1, (limit - self.heuristic.lower_bound) / last.distance)
        growth = max(slope, _MIN_POWER) * math.log(ratio)
        growth += _FAR_POWER * math.log(max(1, ratio / _FAR_RATIO))
        return last.nodes * math.exp(min(600, growth))
