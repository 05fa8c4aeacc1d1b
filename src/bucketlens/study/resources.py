"""The memory and time of jobs, from sizes that are known before any table is built."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bucketlens.minibucket.options import MAX_GROWTH, count_passes
from bucketlens.search.options import PROBE_CACHE_BYTES, SearchOptions
from bucketlens.study.headers import DamagedError, read_header

MIB = 1 << 20
MB = 10**6  # the unit of Snakemake's mem_mb
_PROCESS_BYTES = 350 * MIB  # Python, NumPy and the compiled kernels
_CLUSTER_BYTES = 2 * 130 * MIB  # a cluster job runs within two Snakemake processes of 110 MiB
_MAX_SOLVER_BYTES = 2048 * MIB
# A tenth of one core's rates, or less: a cluster kills a job that overruns.
_ENTRIES_PER_SECOND = 2e7
_SAMPLES_PER_SECOND = 1e6
_WALL_SECONDS_PER_CPU_SECOND = 1.5
_MARGIN_MINUTES = 10  # a node with another processor compiles first


class ResourceRequirements(NamedTuple):
    bytes: int
    seconds: float = 0.0

    def compute_mem_mb(self, *, on_cluster: bool) -> int:
        return math.ceil((self.bytes + on_cluster * _CLUSTER_BYTES) / MB)

    @property
    def minutes(self) -> int:
        return _MARGIN_MINUTES + math.ceil(self.seconds / 60)


def read_partition_sizes(tree_path: Path) -> list[dict[str, Any]]:
    """The `bytes`, `work` and `partitioned` count for i = 1, 2, …; empty if ordering failed."""
    sizes: list[dict[str, Any]] = read_header(tree_path).facts.get("partitions", [])
    return sizes


def estimate_model_job(settings: dict[str, Any]) -> ResourceRequirements:
    """A job on the whole model: reading, simplifying, ordering, or a solver with its tables."""
    text_bytes = settings["text_bytes"]
    return ResourceRequirements(
        _PROCESS_BYTES + 16 * text_bytes + settings.get("solver_bytes", 0),
        300 + text_bytes / 1e5 + _WALL_SECONDS_PER_CPU_SECOND * settings.get("time_limit", 0),
    )


def estimate_heuristic_job(settings: dict[str, Any], tree_path: Path) -> ResourceRequirements:
    """A job that holds the messages: MBE, and BEE and searches if `settings` describe them."""
    facts = {}
    with suppress(FileNotFoundError, DamagedError):  # its job has yet to run
        facts = read_header(tree_path).facts
    if not (sizes := facts.get("partitions")):
        return ResourceRequirements(_PROCESS_BYTES)
    size = sizes[min(settings["ibound"], len(sizes)) - 1]
    variants = settings.get("variants", {}).values()
    cache_bytes = max((SearchOptions(**options).cache_bytes for options in variants), default=0)
    extra_bytes = max(cache_bytes, settings.get("keep_tables", 0))
    options, is_race = settings.get("options", {}), "matching" not in settings  # before MBE
    iteration_count = (options if is_race else settings)["shifting_iterations"]
    table_bytes = size["bytes"] + size.get("shifting_bytes", 0) * (iteration_count > 0)
    pass_count = count_passes(iteration_count)
    if is_race:
        table_bytes, extra_bytes = MAX_GROWTH * table_bytes, PROBE_CACHE_BYTES
        pass_count *= 2 + options["ordering_candidates"]
    return ResourceRequirements(
        _PROCESS_BYTES + table_bytes + 3 * facts["model_bytes"] + extra_bytes,
        pass_count * size["work"] / _ENTRIES_PER_SECOND
        + size["partitioned"] * settings.get("samples", 0) / _SAMPLES_PER_SECOND
        + _WALL_SECONDS_PER_CPU_SECOND * len(variants) * settings.get("time_limit", 0),
    )


def compute_solver_bytes(memory_limit: int) -> int:
    """The memory for the tables and cache of `auto` in a job of at most `memory_limit` bytes."""
    return max(16 * MIB, min(_MAX_SOLVER_BYTES, (memory_limit - _PROCESS_BYTES) // 2))
