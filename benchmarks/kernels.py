"""MBE, BEE and AOBB against the recorded figures of daoopt, the papers' C++ program.

Those figures are scaled to this machine by the time that Debian's toulbar2 takes on pedigree9.
"""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import numba
import numpy as np
from common import create_parser, find_instance, measure_min_time, print_table, read

import bucketlens as bl
from bucketlens.bucket_error import batches
from bucketlens.minibucket import messages
from bucketlens.search import aobb
from bucketlens.solver.warm_up import warm_up

CALIBRATION_SECONDS = 3.0  # on the machine where the figures were recorded
# Instance, i-bound: megabytes and seconds of MBE-MM, entries and seconds of BEE.
TABLES = {
    ("90-38-5", 18): (301, 2.5, 299e6, 55),
    ("pedigree40", 10): (34, 0.39, 43e6, 6.5),
    ("pdb3nul", 3): (18, 1.5, 27e6, 16.5),
}
# Instance, i-bound, depth: AND nodes and seconds. The last did not finish.
SEARCHES = {
    ("pedigree9", 16, 0): (2.8e6, 6.6),
    ("75-20-5", 10, 0): (7.9e6, 12.1),
    ("75-20-5", 10, 1): (6.6e6, 11.5),
    ("75-20-5", 10, 2): (4.2e6, 8.3),
    ("75-20-5", 10, 4): (3.0e6, 8.0),
    ("pdb1aac", 2, 0): (7273, 0.035),
    ("pdb1aac", 2, 1): (6034, 0.19),
    ("pdb1aac", 2, 2): (5845, 3.3),
    ("pdb1aac", 2, 4): (259, 15),
}
SEED_COUNT = 9


def build_min_fill_tree(model, seed):
    """Use unweighted min-fill with few trials, so that the work matches the reference's."""
    return bl.pseudo_tree(model, bl.find_ordering(model, method="min-fill", tries=12, seed=seed))


def measure_machine_speedup(data_directory):
    command = [
        "toulbar2",
        find_instance(data_directory, "pedigree9"),
        "-O=-3",
        "-p=-8",
        "-B=1",
        "-r=4",
    ]
    return CALIBRATION_SECONDS / measure_min_time(
        lambda: subprocess.run(command, capture_output=True, check=True)
    )


@numba.njit
def _sum_gathered(values, indices):
    total = 0.0
    for index in indices:
        total += values[index]
    return total


def measure_memory_rates():
    """Return one core's bytes written to new memory per second, and random reads per second."""
    values = np.ones(1 << 25)
    indices = np.random.default_rng(0).integers(len(values), size=1 << 24)
    write_rate = values.nbytes / measure_min_time(lambda: np.ones(len(values)))
    with ThreadPoolExecutor(2) as pool:
        parallel_write_rate = (
            2 * values.nbytes / measure_min_time(lambda: list(pool.map(np.ones, [len(values)] * 2)))
        )
    read_rate = len(indices) / measure_min_time(lambda: _sum_gathered(values, indices))
    speedup = parallel_write_rate / write_rate
    print(f"One core fills {write_rate / 1e6:,.0f} MB/s, and two {speedup:.2f} times that")
    print(f"One core makes {read_rate / 1e6:.0f} M random reads a second")
    return write_rate, read_rate


def measure_thread_speedup(stage, *args, pair_count):
    """Return the best one-thread time of `stage`, and its median speedup on two threads."""
    times = [
        [measure_min_time(stage, *args, threads=n, runs=1) for n in (1, 2)]
        for _ in range(pair_count)
    ]
    return min(serial_time for serial_time, _ in times), median(
        serial_time / parallel_time for serial_time, parallel_time in times
    )


def measure_table_kernels(data_directory, scale):
    write_rate, read_rate = measure_memory_rates()
    mbe, bee = [], []
    for (name, ibound), (megabytes, mbe_time, entries, bee_time) in TABLES.items():
        model = read(data_directory, name)
        plan = bl.plan_partition(model, build_min_fill_tree(model, 0), ibound)
        serial_time, speedup = measure_thread_speedup(bl.eliminate, model, plan, pair_count=41)
        mbe.append(
            {
                "MBE-MM": f"{name}, i = {ibound}",
                "MB": plan.bytes / 1e6,
                "Time (s)": serial_time,
                "MB/s": plan.bytes / 1e6 / serial_time,
                "× reference": plan.bytes / 1e6 / serial_time / (scale * megabytes / mbe_time),
                "2 threads (×)": speedup,
                "Share of fill rate": f"{plan.bytes / serial_time / write_rate:.0%}",
            }
        )
        heuristic = bl.eliminate(model, plan)
        errors = bl.evaluate_errors(heuristic)
        serial_time, speedup = measure_thread_speedup(bl.evaluate_errors, heuristic, pair_count=7)
        rate = errors.entries.sum() / serial_time
        # An entry reads a row of each function in the bucket, and each of its messages.
        first, mini_bucket_counts = plan.partition.first, plan.mini_buckets
        start = plan.partition.member_start
        reads = errors.entries @ (
            start[first + mini_bucket_counts] - start[first] + mini_bucket_counts
        )
        bee.append(
            {
                "BEE": f"{name}, i = {ibound}",
                "M entries": errors.entries.sum() / 1e6,
                "Time (s)": serial_time,
                "M entries/s": rate / 1e6,
                "× reference": rate / (scale * entries / bee_time),
                "2 threads (×)": speedup,
                "Reads over random-read rate": f"{reads / serial_time / read_rate:.0%}",
            }
        )
    return mbe, bee


def measure_searches(data_directory, scale):
    for (name, ibound, depth), (nodes, seconds) in SEARCHES.items():
        model, measurements = read(data_directory, name), []
        for seed in range(SEED_COUNT):
            heuristic = bl.eliminate(
                model, bl.plan_partition(model, build_min_fill_tree(model, seed), ibound)
            )
            errors = bl.evaluate_errors(heuristic) if depth else None
            options = bl.SearchOptions(lookahead=depth)
            results = (bl.search_model(model, heuristic, options, errors=errors) for _ in range(3))
            result = min(results, key=lambda result: result.seconds["total"])
            assert result.status == "optimal"
            measurements.append((result.nodes, result.seconds["total"]))
        counts, times = zip(*measurements, strict=True)
        rate = sum(counts) / sum(times)
        yield {
            "AOBB": f"{name}, i = {ibound}, depth {depth}",
            "Median nodes": median(counts),
            "Median time (s)": median(times),
            "Longest (s)": max(times),
            "M nodes/s": rate / 1e6,
            "Rate (× reference)": rate / (scale * nodes / seconds),
            "Proof (× reference)": seconds / scale / median(times),
        }


def count_vector_instructions():
    """Count packed and scalar arithmetic in each kernel's x86 code, with its helpers."""
    for kernel in (messages.compute_messages, batches.evaluate_tasks, aobb.search_slice):
        uncached = numba.njit(error_model="numpy", pipeline_class=kernel._compiler.pipeline_class)(
            kernel.py_func
        )  # cached code has no listing
        uncached.compile(kernel.signatures[0])
        code = uncached.inspect_asm(kernel.signatures[0])
        yield {
            "Kernel": f"{kernel.__module__}.{kernel.__name__}",
            "Packed adds and minima": len(re.findall(r"\bv?(?:add|min)pd\b", code)),
            "Scalar": len(re.findall(r"\bv?(?:add|min)sd\b", code)),
        }


def main():
    data_directory = create_parser(__doc__).parse_args().data
    warm_up()
    scale = measure_machine_speedup(data_directory)
    print(f"This machine is {scale:.2f} times as fast as the reference's")
    for rows in (
        *measure_table_kernels(data_directory, scale),
        measure_searches(data_directory, scale),
        count_vector_instructions(),
    ):
        print_table(rows)


if __name__ == "__main__":
    main()
