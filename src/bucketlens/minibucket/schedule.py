"""Schedule whole buckets on threads as their incoming messages complete, without barriers."""

from typing import NamedTuple

import numpy as np

from bucketlens.minibucket.partition import Partition
from bucketlens.minibucket.plan import Plan
from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.runtime.jit import compile_helper, compile_inline, compile_kernel
from bucketlens.runtime.threads import add_atomic, is_stopped, load_atomic, yield_thread

# Critical path / work per thread, above which splitting each bucket is faster.
_MAX_CRITICAL_PATH_RATIO = 0.85
_ACQUIRED = -(1 << 40)


class Schedule(NamedTuple):
    nodes: Ints  # by position: the critical path first
    position: Ints  # by node
    pending_messages: Ints  # by position; negative once a thread has acquired the bucket


NO_SCHEDULE = Schedule(*np.zeros((3, 0), np.int64))


def schedule_buckets(plan: Plan, threads: int) -> Schedule:
    """Return a schedule for `plan`, or `NO_SCHEDULE` if it has too little parallelism."""
    if threads == 1:
        return NO_SCHEDULE
    path_work, pending_messages = np.zeros(len(plan.tree)), np.zeros(len(plan.tree), np.int64)
    total_work = _compute_path_work(
        plan.partition, plan.entries, plan.tree.domain, path_work, pending_messages
    )
    if threads * path_work.max() > _MAX_CRITICAL_PATH_RATIO * total_work:
        return NO_SCHEDULE
    nodes = np.argsort(-path_work)
    return Schedule(nodes, np.argsort(nodes), pending_messages[nodes])


@compile_inline
def _get_destination(partition: Partition, mini_bucket: int) -> int:
    """Return the node whose bucket receives the message of `mini_bucket`."""
    message = partition.tables + mini_bucket
    begin, end = partition.scope_start[message], partition.scope_start[message + 1]
    return int(partition.scopes[end - 1]) if end > begin else 0


@compile_kernel
def _compute_path_work(
    partition: Partition, entries: Floats, domain: Ints, path_work: Floats, pending_messages: Ints
) -> float:
    """Fill `path_work` and `pending_messages` for each bucket, and return the total work.

    `path_work[node]` is the maximum work on a message path from the node to the root. `entries` is
    indexed by function of `partition`, and `domain` by node.
    """
    total_work = 0.0
    for node in range(1, len(path_work)):
        first, mini_bucket_count = partition.first[node], partition.mini_buckets[node]
        row_reads = 0.0
        for mini_bucket in range(first, first + mini_bucket_count):
            column_count = (
                partition.member_start[mini_bucket + 1] - partition.member_start[mini_bucket] + 1
            )
            row_reads += entries[partition.tables + mini_bucket] * column_count
            path_work[node] = max(
                path_work[node], path_work[_get_destination(partition, mini_bucket)]
            )
            pending_messages[_get_destination(partition, mini_bucket)] += 1
        # Matching reads them twice.
        work = row_reads * ((domain[node] + 7) // 8) * min(mini_bucket_count, 2)
        path_work[node] += work
        total_work += work
    return total_work


@compile_inline
def _try_acquire(schedule: Schedule, position: int) -> bool:
    return bool(
        load_atomic(schedule.pending_messages, position) == 0
        and add_atomic(schedule.pending_messages, position, _ACQUIRED) == 0
    )


@compile_helper
def acquire_bucket(
    schedule: Schedule,
    partition: Partition,
    node_count: int,
    finished_node: int,
    head: int,
    shared_state: Ints,
) -> tuple[int, int]:
    """Publish the messages of `finished_node`, and wait until another bucket is ready.

    `finished_node` is `node_count` on the first call. All positions of `schedule` before `head` are
    acquired. Returns the acquired node and the new `head`. The node is -1 if none remains or the
    stop flag in `shared_state` is set.
    """
    next_node = -1  # prefer a destination bucket, whose input is still in this core's cache
    if finished_node < node_count:
        first = partition.first[finished_node]
        for mini_bucket in range(first, first + partition.mini_buckets[finished_node]):
            position = schedule.position[_get_destination(partition, mini_bucket)]
            add_atomic(schedule.pending_messages, position, -1)
            if next_node < 0 and _try_acquire(schedule, position):
                next_node = schedule.nodes[position]
    while next_node < 0 and head < node_count and not is_stopped(shared_state):
        for position in range(head, node_count):
            if _try_acquire(schedule, position):
                return schedule.nodes[position], head
            head += position == head and load_atomic(schedule.pending_messages, position) < 0
        yield_thread()
    return next_node, head
