"""Shared benchmark helpers: public instances, best known costs, timing and Markdown tables."""

import argparse
import csv
import math
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import bucketlens

ROOT = Path(__file__).parents[1]
OUTPUT = ROOT / "results-benchmarks"
BUCKETLENS = Path(sys.executable).with_name("bucketlens")


def create_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=Path,
        default=ROOT.parent / "shared",
        help="a directory with instances/FAMILY/NAME.uai",
    )
    return parser


def find_instance(data_directory, name, family="*"):
    return min(data_directory.glob(f"instances/{family}/{name}.uai"))


def read(data_directory, name, family="*"):
    return bucketlens.read(find_instance(data_directory, name, family))


def shuffle_variables(model, seed):
    permutation = np.random.default_rng(seed).permutation(model.variable_count)
    scopes = np.argsort(permutation)[model.network.scopes]
    network = model.network._replace(domains=model.domains[permutation], scopes=scopes)
    return replace(model, network=network, evidence=model.evidence[permutation])


def read_best_known():
    with Path(__file__).with_name("best_known.csv").open() as file:
        return list(csv.DictReader(file))


def measure_min_time(function, *args, runs=3, **keywords):
    times = []
    for _ in range(runs):
        start_time = time.perf_counter()
        function(*args, **keywords)
        times.append(time.perf_counter() - start_time)
    return min(times)


def measure_process(*command, **keywords):
    """Run `command`; return its seconds, and the peak megabytes of it or of any one child."""
    start_time = time.perf_counter()
    redirects = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(argument) for argument in command], **redirects, **keywords)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    return time.perf_counter() - start_time, usage.ru_maxrss * 1024 / 1e6


def compute_geometric_mean(values):
    return math.exp(sum(map(math.log, values)) / len(values))


def print_table(rows):
    """Print `rows`, which are dicts with the same keys, as a Markdown table."""

    def format_cell(value):
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    for row_index, row in enumerate(rows):
        if row_index == 0:
            print("\n| " + " | ".join(row) + " |\n|" + "---|" * len(row))
        print("| " + " | ".join(map(format_cell, row.values())) + " |", flush=True)
