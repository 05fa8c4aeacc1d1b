"""Proofs on one thread and on two, and a simulation of 16.

The simulation runs the real search on one thread. It gives each slice to the simulated thread that
is free first, for as long as the slice took, and lets only one thread at a time run Python.
"""

import heapq
import itertools
import time
from unittest.mock import patch

from common import create_parser, print_table, shuffle_variables

import bucketlens
from bucketlens.search import depth_first
from bucketlens.search.edac import worker
from bucketlens.search.pool import TaskPool
from bucketlens.solver import solve

CASES = [
    ("pedigree/pedigree7.uai", {"algorithm": "aobb", "ibound": 3}),
    ("pedigree/pedigree9.uai", {"algorithm": "aobb", "ibound": 2}),
    ("pedigree/pedigree31.uai", {"algorithm": "aobb", "ibound": 5}),
    ("pedigree/pedigree41.uai", {"algorithm": "aobb", "ibound": 9}),
    ("grid/50-20-5.uai", {"algorithm": "aobb", "ibound": 3}),
    ("hard/rus2_50_100_0_2.uai.xz", {"algorithm": "edac"}),
    ("hard/rus_50_100_8_1.uai.xz", {"algorithm": "edac"}),
    ("pedigree/pedigree9.uai", {"algorithm": "edac"}),
    ("grid/90-42-5.uai", {"algorithm": "edac"}),
]
SIMULATED_THREADS, TIME_LIMIT = 16, 40


class Simulation:
    def __init__(self):
        self.seconds = self.python_seconds = 0.0

    def time_kernel(self, kernel):
        def call_kernel(*arguments):
            start_time = time.perf_counter()
            kernel(*arguments)
            self.python_seconds -= time.perf_counter() - start_time

        return call_kernel

    def run_pool(self, pool, advance, threads, should_stop):
        running, idle_ranks, sequence = [], list(range(threads)), itertools.count()
        with pool._condition:
            while not (pool._incumbent.is_proved or pool._incumbent.budget.is_exhausted):
                while idle_ranks and pool._heap and (entry := pool._take_task(idle_ranks[-1])):
                    rank, start_time = idle_ranks.pop(), time.perf_counter()
                    remaining = list(advance(entry[2], rank))
                    duration = time.perf_counter() - start_time
                    self.python_seconds += duration
                    event = self.seconds + duration, next(sequence), rank, entry[0], remaining
                    heapq.heappush(running, event)
                if running:
                    self.seconds, _, rank, bound, remaining = heapq.heappop(running)
                    pool._replace_task(rank, bound, remaining)
                    idle_ranks.append(rank)


def simulate_threads(model, options):
    """Return the result, and the search's seconds if each thread had a core."""
    simulation = Simulation()
    with (
        patch.object(TaskPool, "run", lambda *arguments: simulation.run_pool(*arguments)),
        patch.object(depth_first, "search_slice", simulation.time_kernel(depth_first.search_slice)),
        patch.object(worker, "dive", simulation.time_kernel(worker.dive)),
        patch.object(solve, "limit_thread_count", lambda count: count),
    ):
        result = bucketlens.solve(model, threads=SIMULATED_THREADS, **options)
    return result, max(simulation.seconds, simulation.python_seconds)


def measure_case(path, options):
    model = bucketlens.simplify_model(shuffle_variables(bucketlens.read(path), 1)).model
    options = options | {"ordering": bucketlens.find_ordering(model, tries=100)}
    options |= {"time_limit": TIME_LIMIT, "node_limit": 2**62}  # the node limit prevents probes
    bucketlens.solve(model, **options | {"time_limit": 2})  # touches the memory first
    one, two = (bucketlens.solve(model, threads=threads, **options) for threads in (1, 2))
    many, seconds = simulate_threads(model, options | {"time_limit": 3 * TIME_LIMIT})
    assert {one.status, two.status, many.status} == {"optimal"}, f"{path.name}: no proof"
    assert max(abs(result.cost - one.cost) for result in (two, many)) < 1e-6
    return {
        "Instance": path.name.split(".")[0],
        "Search": options["algorithm"],
        "One thread (s)": one.seconds["search"],
        "Speed-up on 2": one.seconds["search"] / two.seconds["search"],
        "Nodes on 2": two.nodes / one.nodes,
        "Predicted on 16": one.seconds["search"] / seconds,
        "Nodes on 16": many.nodes / one.nodes,
    }


def main():
    directory = create_parser(__doc__).parse_args().data / "instances"
    print_table(measure_case(directory / name, options) for name, options in CASES)


if __name__ == "__main__":
    main()
