"""Run AOBB or best-first search in slices, and report solutions and bounds between them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from bucketlens.bucket_error.errors import BucketErrors
from bucketlens.minibucket.buckets import Offsets
from bucketlens.minibucket.elimination import Heuristic
from bucketlens.model.reduction import Reduction
from bucketlens.search.best_first import BestFirstSearch
from bucketlens.search.cache import Cache
from bucketlens.search.depth_first import DepthFirstSearch
from bucketlens.search.dives import Diver
from bucketlens.search.effort import Effort, predict_effort
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.options import SearchOptions
from bucketlens.search.policy import LookaheadPolicy
from bucketlens.search.pool import TaskPool
from bucketlens.search.probes import Prober
from bucketlens.search.space import COUNTERS

_PROBE_SHARE, _MAX_PROBE_SECONDS = 0.1, 3.0
_MAX_SLICE_ROWS = 1 << 17
_MIN_SPLIT_ROWS = 1 << 12  # of a slice; a shorter search does not repay a thread


class _Worker:
    """An engine, which any one thread at a time may advance."""

    def __init__(
        self,
        reduction: Reduction,
        heuristic: Heuristic,
        options: SearchOptions,
        incumbent: Incumbent,
        errors: BucketErrors | None,
        seed: int,
        cache: Cache | None = None,
    ) -> None:
        self._reduction, self._tree, self._incumbent = reduction, heuristic.plan.tree, incumbent
        self._diver = Diver(reduction, heuristic, incumbent)
        self._policy = LookaheadPolicy(heuristic, options, errors, incumbent.budget, seed)
        options = replace(
            options, record_visits=options.record_visits or self._policy.uses_visited_errors
        )
        self.engine: DepthFirstSearch | BestFirstSearch
        if options.algorithm == "best-first":
            assert errors is not None
            self.engine = BestFirstSearch(heuristic, options, incumbent.min_improvement, errors)
        else:
            self.engine = DepthFirstSearch(heuristic, options, incumbent.min_improvement, cache)
        # Slices are measured in rows, not seconds, so that a run is reproducible. The first are
        # short, for early solutions; the longest take a few milliseconds.
        buckets = self.engine.space.index.buckets
        max_row_work = int((buckets["column_count"] * (buckets["domain_size"] // 8 + 1)).max())
        self.slice_rows = len(self._tree)
        self._max_slice_rows = max(
            min(_MAX_SLICE_ROWS, (1 << 26) // (max_row_work + 1)), 8 * len(self._tree)
        )

    def run_slice(self, max_nodes: int) -> None:
        engine, incumbent = self.engine, self._incumbent
        previous_counts = engine.space.counters[0].item()
        node_limit = min(int(engine.space.counters["nodes"][0]) + max_nodes, 2**62)
        engine.space = self._policy.update(engine.space)
        engine.advance(self.slice_rows, node_limit, incumbent.limit)
        self.slice_rows = min(self.slice_rows * 3 // 2 + 1, self._max_slice_rows)
        counts = zip(
            COUNTERS.names or (), engine.space.counters[0].item(), previous_counts, strict=True
        )
        incumbent.add_counts({name: current - previous for name, current, previous in counts})
        if (values := engine.extract_solution(incumbent.limit)) is not None:
            self.submit_values(values)
        elif isinstance(engine, DepthFirstSearch) and not engine.is_finished:
            self._diver.run_if_due(engine.space)

    def submit_values(self, values: Offsets) -> None:
        assignment = self._tree.to_assignment(values, len(self._reduction.network.domains))
        self._incumbent.submit_solution(self._reduction.restore(assignment))


class SearchRun:
    """A resumable search that reports its solutions and bounds to an `Incumbent`.

    AOBB uses `threads`, which share one cache. After a slice, a worker gives a subproblem to one
    that has none.
    """

    def __init__(
        self,
        reduction: Reduction,
        heuristic: Heuristic,
        options: SearchOptions,
        incumbent: Incumbent,
        errors: BucketErrors | None = None,
        seed: int = 0,
        threads: int = 1,
    ) -> None:
        self._heuristic, self._incumbent, self._options = heuristic, incumbent, options
        is_parallel = options.algorithm == "aobb" and not options.record_visits
        self._threads = threads if is_parallel else 1
        self._first_worker = _Worker(reduction, heuristic, options, incumbent, errors, seed)
        # The others share its cache, so `cache_bytes` limits only their solutions.
        options = replace(options, cache_bytes=options.cache_bytes // self._threads)
        self._create_worker = partial(
            _Worker, reduction, heuristic, options, incumbent, errors, seed
        )
        self._probed_bound = heuristic.lower_bound
        self.engine = self._first_worker.engine
        self._idle_workers: list[_Worker | None] = [None] * (self._threads - 1)  # made on demand
        self.pool = TaskPool(incumbent, self._first_worker, options.node_limit)

    @property
    def bound(self) -> float:
        """The best bound that the tables, the search and the probes have proved."""
        return max(self.pool.bound, self._probed_bound)

    def run(self, should_stop: Callable[[], bool] = lambda: False, threads: int = 2**31) -> None:
        """Search until there is a proof, a limit is reached, or `should_stop` returns True."""
        threads = min(threads, self._threads)
        self.pool.run(self._advance, threads, lambda: self.engine.is_memory_full or should_stop())

    def _advance(self, worker: _Worker, rank: int) -> Iterator[tuple[float, _Worker]]:
        worker.run_slice(self.pool.remaining_nodes)
        if worker.engine.is_finished:
            self._idle_workers.append(worker)
            return
        if worker.slice_rows >= _MIN_SPLIT_ROWS:
            yield from self._share_work(worker)
        yield worker.engine.bound, worker

    def _share_work(self, worker: _Worker) -> Iterator[tuple[float, _Worker]]:
        try:
            idle_worker = self._idle_workers.pop()
        except IndexError:
            return
        assert isinstance(worker.engine, DepthFirstSearch)
        thief = idle_worker or self._create_worker(worker.engine.cache)
        assert isinstance(thief.engine, DepthFirstSearch)
        if subproblem := worker.engine.split():
            thief.engine.restart(subproblem[1])
            yield subproblem[0], thief
        else:
            self._idle_workers.append(thief)

    def probe(self, deadline: float = math.inf) -> Effort:
        """Raise the bound by probes until `deadline`, and predict the effort of a whole proof."""
        incumbent = self._incumbent
        prober = Prober(self._heuristic, incumbent.min_improvement, self._options.cache_bytes // 4)
        prober.run(incumbent.limit, self.pool.remaining_nodes, incumbent.budget, deadline)
        incumbent.add_counts({"nodes": prober.node_count})
        if prober.values is not None:
            self._first_worker.submit_values(prober.values)
        self._probed_bound = max(self._probed_bound, math.inf if prober.is_proved else prober.bound)
        incumbent.update_bound(self._probed_bound)
        return predict_effort(prober, incumbent.limit)

    def run_and_probe(self) -> dict[str, Any]:
        """Search until shortly before the time limit, then probe; return the work that is left.

        Depth-first search leaves its bound almost unchanged until it ends, and probes raise it.
        """
        incumbent, budget = self._incumbent, self._incumbent.budget
        reserve = min(_MAX_PROBE_SECONDS, _PROBE_SHARE * (budget.limit - budget.elapsed))
        self.run(lambda: budget.elapsed >= budget.limit - reserve)
        if incumbent.is_proved or budget.is_exhausted:
            return {}
        node_count, effort = incumbent.counters["nodes"], self.probe()
        if effort.estimated_nodes == math.inf:
            return {}
        # Much of the search so far ran under worse solutions, so it counts for at most half.
        share = max(1 - node_count / effort.estimated_nodes, 0.5)
        return {
            "remaining_nodes": share * effort.estimated_nodes,
            "remaining_seconds": share * effort.estimated_seconds,
        }
