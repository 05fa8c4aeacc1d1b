"""The open subproblems of a search, which threads take in order of their lower bounds."""

import heapq
import itertools
import math
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from bucketlens.search.incumbent import Incumbent

# Works on a task for a few milliseconds, given the thread's rank. Returns the tasks that remain
# of it, with their bounds; of equal bounds, the last is taken first.
type Advance[T] = Callable[[T, int], Iterable[tuple[float, T]]]


class TaskPool[T]:
    """Tasks that together cover every solution below the incumbent's limit.

    Beyond `max_size` tasks, the newest is taken first, so that memory stops growing.
    """

    def __init__(
        self, incumbent: Incumbent, root: T, node_limit: int | None, max_size: float = math.inf
    ) -> None:
        self._incumbent, self._max_size = incumbent, max_size
        self._heap: list[tuple[float, int, T]] = [(-math.inf, 0, root)]
        self._overflow: list[tuple[float, int, T]] = []
        self._sequence = itertools.count(-1, -1)
        self._running_bounds: dict[int, float] = {}  # by rank
        self._condition = threading.Condition()
        self._is_stopping = False
        self._node_limit = 2**62 if node_limit is None else node_limit
        self.bound = -math.inf

    @property
    def remaining_nodes(self) -> int:
        return self._node_limit - self._incumbent.counters["nodes"]

    def run(self, advance: Advance[T], threads: int, should_stop: Callable[[], bool]) -> None:
        """Advance tasks until there is a proof, a limit is reached, or `should_stop` is true."""
        self._is_stopping = False
        with ThreadPoolExecutor(threads) as executor:
            futures = [
                executor.submit(copy_context().run, self._run_tasks, advance, rank, should_stop)
                for rank in range(1, threads)
            ]
            self._run_tasks(advance, 0, should_stop)  # Python handles Ctrl-C only on this thread
        for future in futures:
            future.result()

    def _run_tasks(self, advance: Advance[T], rank: int, should_stop: Callable[[], bool]) -> None:
        try:
            with self._condition:
                entry = self._take_task(rank)
            while entry:
                remaining = list(advance(entry[2], rank))
                with self._condition:
                    self._replace_task(rank, entry[0], remaining)
                    self._is_stopping |= should_stop()
                    entry = self._take_task(rank)
        finally:
            with self._condition:
                self._is_stopping = True
                self._condition.notify_all()

    def _take_task(self, rank: int) -> tuple[float, int, T] | None:
        incumbent = self._incumbent
        while not (self._is_stopping or incumbent.is_proved or incumbent.budget.is_exhausted):
            if self.remaining_nodes <= 0:
                break
            if self._overflow or self._heap:
                entry = self._overflow.pop() if self._overflow else heapq.heappop(self._heap)
                self._running_bounds[rank] = entry[0]
                self._condition.notify(len(self._heap) + len(self._overflow))
                return entry
            self._condition.wait()
        return None

    def _replace_task(self, rank: int, bound: float, remaining: list[tuple[float, T]]) -> None:
        for task_bound, task in remaining:
            entry = max(bound, task_bound), next(self._sequence), task
            if len(self._heap) < self._max_size:
                heapq.heappush(self._heap, entry)
            else:
                self._overflow.append(entry)
        del self._running_bounds[rank]
        waiting_bounds = [entry[0] for entry in (*self._heap[:1], *self._overflow)]
        self.bound = min([*waiting_bounds, *self._running_bounds.values()], default=math.inf)
        self._incumbent.update_bound(self.bound)
