"""Hybrid best-first search: each thread dives from the open node with the least bound."""

import itertools
import math
import threading
from collections.abc import Callable, Iterator

import numpy as np

from bucketlens.exceptions import LimitError
from bucketlens.model.reduction import Reduction
from bucketlens.runtime.arrays import Floats, Ints, Mask
from bucketlens.runtime.memory import format_size, get_free_memory
from bucketlens.search.edac.layout import create_layout, estimate_bytes
from bucketlens.search.edac.remainders import RemainderSolver
from bucketlens.search.edac.shifting import CostShifting
from bucketlens.search.edac.state import get_unary_costs
from bucketlens.search.edac.worker import ROOT, OpenNode, Worker
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.options import SearchOptions
from bucketlens.search.pool import TaskPool
from bucketlens.simplify.pipeline import merge_tables

_MIN_SHIFTING_STEPS, _MAX_SHIFTING_STEPS, _MIN_SHIFTING_GAIN = 8, 200, 3e-4
_NODE_BYTES = 400  # with its share of a path


def run_edac(
    reduction: Reduction, order: Ints, options: SearchOptions, incumbent: Incumbent, threads: int
) -> None:
    """Merge the tables, shift their costs, and search until there is a proof or a limit is met."""
    reduction, steps = merge_tables(reduction), itertools.count()
    if (size := estimate_bytes(reduction.network, threads)) > (free_size := get_free_memory()):
        raise LimitError(
            f"{incumbent.model.name}: edac needs {format_size(size)} on {threads} threads, and "
            f"{format_size(free_size)} of memory is free"
        )

    def is_worthwhile(gain: float) -> bool:
        max_steps = _MAX_SHIFTING_STEPS if gain > _MIN_SHIFTING_GAIN else _MIN_SHIFTING_STEPS
        return next(steps) < max_steps

    if (shifting := CostShifting(reduction.network)).is_safe:
        shifting.converge(incumbent, is_worthwhile)
        if incumbent.is_proved:
            return
        reduction = reduction.append_step(shifting.to_network())
    del shifting
    EdacSearch(reduction, order, options, incumbent).run(threads=threads)


class EdacSearch:
    """A resumable search that reports its solutions and bounds to an `Incumbent`.

    `order` is an elimination ordering. Propagation moves costs towards its end.
    """

    def __init__(
        self, reduction: Reduction, order: Ints, options: SearchOptions, incumbent: Incumbent
    ) -> None:
        self._reduction, self._incumbent, network = reduction, incumbent, reduction.network
        self._layout = create_layout(network, order[network.domains[order] > 1])
        self._remainders = RemainderSolver(reduction, self._layout.order, incumbent)
        self._statistics: list[Floats] = []  # from which all workers choose their variables
        self._lock = threading.Lock()
        self._workers: dict[int, Worker] = {}  # by thread
        self._assignments: dict[int, Ints] = {}  # whose values each worker tries first
        self.pool = TaskPool(incumbent, ROOT, options.node_limit, options.cache_bytes / _NODE_BYTES)

    def run(self, should_stop: Callable[[], bool] = lambda: False, threads: int = 1) -> None:
        """Search until there is a proof, a limit is reached, or `should_stop` returns True."""
        self.pool.run(self._advance, threads, should_stop)

    def find_remaining_values(self) -> Mask:
        """Return the mask of the network's values that propagation has not removed at the root."""
        network = self._reduction.network
        is_kept = np.ones(network.domains.sum(), np.bool_)
        for worker in self._workers.values():
            is_kept &= get_unary_costs(network, self._layout, worker.state.vectors) < math.inf
        return is_kept

    def _advance(self, node: OpenNode, rank: int) -> Iterator[tuple[float, OpenNode]]:
        incumbent, reduction, layout = self._incumbent, self._reduction, self._layout
        if layout.constant == math.inf:
            return
        if (worker := self._workers.get(rank)) is None:
            worker = self._workers[rank] = Worker(layout, incumbent.min_improvement)
        if (best := incumbent.assignment) is not None and best is not self._assignments.get(rank):
            self._assignments[rank] = best
            worker.state.statuses["preferred_value"] = reduction.project(best)[layout.order]
        if len(self._workers) > 1:
            with self._lock:
                worker.exchange_statistics(self._statistics)
        values = worker.run_dive(node, incumbent.limit - layout.constant, self.pool.remaining_nodes)
        incumbent.add_counts({"nodes": worker.node_count})
        if values is not None:
            assignment = np.zeros_like(reduction.network.domains)
            assignment[layout.order] = values
            incumbent.submit_solution(reduction.restore(assignment))
        open_nodes = list(worker.iterate_open_nodes())
        if open_nodes and self._remainders.is_due(worker.dive_work):
            is_allowed = get_unary_costs(reduction.network, layout, worker.unary_costs) < math.inf
            if self._remainders.solve(is_allowed):
                return
        for bound, open_node in open_nodes:
            yield layout.constant + bound, open_node
