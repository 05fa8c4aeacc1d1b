"""First-fit partitioning, and the bookkeeping of the functions that it creates."""

from typing import Any, NamedTuple

from bucketlens.model.network import Network, allocate_zeros, ensure_capacity
from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.jit import compile_helper, compile_kernel
from bucketlens.runtime.threads import is_stopped


class Partition(NamedTuple):
    """The mini-buckets of every bucket, and the scopes of their functions.

    Functions are the model's tables, then the messages in order of creation. Scopes list nodes in
    ascending order, so a function's last axis is the node of its bucket.
    """

    tables: int  # mini-bucket r sends function `tables + r`
    scope_start: Ints  # by function
    scopes: Ints
    member_start: Ints  # by mini-bucket: the functions in it
    members: Ints
    first: Ints  # by node: its first mini-bucket; the root's holds the constants
    mini_buckets: Ints  # by node
    pseudo_width: Ints  # by node
    shared_start: Ints  # by node, in reverse: the ancestors common to all its mini-buckets
    shared: Ints


@compile_helper
def _insert_sorted(scopes: Ints, first: int, end: int, node: int) -> None:
    """Insert `node` into the sorted range `scopes[first:end]`."""
    while end > first and scopes[end - 1] > node:
        scopes[end] = scopes[end - 1]
        end -= 1
    scopes[end] = node


class PartitionState(NamedTuple):
    """A partition of the buckets after `node`, in arrays with spare capacity."""

    partition: Partition
    node: int  # the next to partition; -1 at the end
    mini_bucket_count: int
    pending: Ints  # the functions of `node`, in first-fit order, while it is paused
    pending_count: int
    list_head: Ints  # a linked list of each bucket's functions, with 1-based links
    list_next: Ints

    def trim(self) -> Partition:
        """Return the finished partition."""
        partition, count = self.partition, self.mini_bucket_count
        scope_start = partition.scope_start[: partition.tables + count + 1]
        return partition._replace(
            scope_start=scope_start,
            scopes=partition.scopes[: scope_start[-1]],
            member_start=partition.member_start[: count + 1],
            members=partition.members[: partition.member_start[count]],
            shared=partition.shared[: partition.shared_start[-1]],
        )


def start_partition(network: Network, variable: Ints) -> PartitionState:
    """Put each table of `network` in its bucket. `variable` is indexed by node."""
    return _create_state(*_fill_buckets(network, variable))


def advance_partition(
    state: PartitionState, domain: Ints, ibound: int, max_entries: Floats, should_pause: bool
) -> PartitionState:
    """Partition the remaining buckets of `state` first-fit, largest scope first.

    `domain` and `max_entries` are indexed by node. A message has at most `ibound` variables and
    `max_entries[node]` entries, unless a single function exceeds those limits. If `should_pause`,
    returns before each bucket that has a choice of partitions; the caller may reorder `pending`.
    """
    return _create_state(*_partition_buckets(state, domain, ibound, max_entries, should_pause))


def _create_state(partition: tuple[Any, ...], *fields: Any) -> PartitionState:
    """Kernels return plain tuples here: Ctrl-C crashes Numba as it builds nested named ones."""
    return PartitionState(Partition(*partition), *fields)


@compile_kernel
def _fill_buckets(network: Network, variable: Ints) -> tuple[Any, ...]:
    node_count, table_count = len(variable), len(network.scope_start) - 1
    node_of = allocate_zeros(len(network.domains))
    for node in range(1, node_count):
        node_of[variable[node]] = node
    scope_start = allocate_zeros(table_count + node_count + 1)
    scopes = allocate_zeros(len(network.scopes) + 8 * node_count)
    list_head, list_next = allocate_zeros(node_count), allocate_zeros(table_count + node_count)
    for table in range(table_count):
        begin, end = network.scope_start[table], network.scope_start[table + 1]
        for k in range(begin, end):
            _insert_sorted(scopes, begin, k, node_of[network.scopes[k]])
        scope_start[table + 1] = end
        bucket = scopes[end - 1] if end > begin else 0
        list_next[table], list_head[bucket] = list_head[bucket], table + 1
    partition = (
        table_count,
        scope_start,
        scopes,
        allocate_zeros(node_count + 1),
        allocate_zeros(table_count + node_count),
        allocate_zeros(node_count),
        allocate_zeros(node_count),
        allocate_zeros(node_count),
        allocate_zeros(node_count + 1),
        allocate_zeros(node_count),
    )
    return partition, node_count - 1, 0, allocate_zeros(16), 0, list_head, list_next


@compile_helper
def group_first_fit(
    stop_flag: Ints,
    scope_start: Ints,
    scopes: Ints,
    domain: Ints,
    limits: tuple[int, float],
    functions: Ints,
    function_count: int,
    marks: Ints,
    group_end: Ints,
) -> tuple[int, float]:
    """Put each of one bucket's `functions` in the first mini-bucket whose message fits `limits`.

    `limits` are the numbers of variables and of entries. Sorts `functions` by mini-bucket, and
    writes where each ends to `group_end`, which needs twice `function_count` elements. `marks` is
    scratch by node, whose element 0 counts its uses. Returns the count and the total entries.
    """
    group_count, accepted_count, total_entries = 0, 0, 0.0
    # Filling one mini-bucket at a time is equivalent to first-fit.
    while (accepted_count < function_count and not is_stopped(stop_flag)) or not group_count:
        marks[0] += 1
        begin, variable_count, entries, rejected_count = accepted_count, 0, 1.0, 0
        for j in range(begin, function_count):
            function, added_count, size_factor = functions[j], 0, 1.0
            for k in range(scope_start[function], scope_start[function + 1] - 1):
                if marks[scopes[k]] != marks[0]:
                    added_count += 1
                    size_factor *= domain[scopes[k]]
            is_too_large = added_count and entries * size_factor > limits[1]
            if j > begin and (variable_count + added_count > limits[0] or is_too_large):
                group_end[function_count + rejected_count] = function
                rejected_count += 1
                continue
            functions[accepted_count] = function
            accepted_count += 1
            variable_count, entries = variable_count + added_count, entries * size_factor
            for k in range(scope_start[function], scope_start[function + 1] - 1):
                marks[scopes[k]] = marks[0]
        for j in range(rejected_count):
            functions[accepted_count + j] = group_end[function_count + j]
        group_end[group_count] = accepted_count
        group_count, total_entries = group_count + 1, total_entries + entries
    return group_count, total_entries


@compile_helper
def _list_functions(
    state: PartitionState, list_next: Ints, scope_start: Ints, node: int, pending: Ints
) -> tuple[Ints, int]:
    """Return the functions of `node`, largest scope first, in `pending` or a larger array."""
    count, max_arity, link = 0, 0, state.list_head[node]
    while link:
        count += 1
        max_arity = max(max_arity, scope_start[link] - scope_start[link - 1])
        link = list_next[link - 1]
    pending, index = ensure_capacity(pending, count), count
    for arity in range(max_arity + 1):
        link = state.list_head[node]
        while link:
            if scope_start[link] - scope_start[link - 1] == arity:
                index -= 1
                pending[index] = link - 1
            link = list_next[link - 1]
    return pending, count


@compile_cancellable
def _partition_buckets(
    stop_flag: Ints,
    state: PartitionState,
    domain: Ints,
    ibound: int,
    max_entries: Floats,
    should_pause: bool,
) -> tuple[Any, ...]:
    table_count, scope_start, scopes, member_start, members = state.partition[:5]
    first, mini_buckets, pseudo_width, shared_start, shared = state.partition[5:]
    _, node, mini_bucket, pending, pending_count, list_head, list_next = state
    node_count = len(domain)
    marks, last_bucket = allocate_zeros(node_count), allocate_zeros(node_count)
    occurrence_count, group_end = allocate_zeros(node_count), allocate_zeros(16)
    while node >= 0 and not is_stopped(stop_flag):
        is_resumed = pending_count > 0
        if not is_resumed:
            pending, pending_count = _list_functions(state, list_next, scope_start, node, pending)
        group_end, limits = (
            ensure_capacity(group_end, 2 * pending_count),
            (ibound, max_entries[node]),
        )
        count, _ = group_first_fit(
            stop_flag, scope_start, scopes, domain, limits, pending, pending_count, marks, group_end
        )
        if should_pause and not is_resumed and 1 < count < pending_count:
            break

        first[node], mini_buckets[node], pseudo_width[node] = mini_bucket, count, 1
        member_count = member_start[mini_bucket]
        members = ensure_capacity(members, member_count + pending_count)
        member_start = ensure_capacity(member_start, mini_bucket + count + 1)
        scope_start = ensure_capacity(scope_start, table_count + mini_bucket + count + 1)
        list_next = ensure_capacity(list_next, table_count + mini_bucket + count)
        begin = end = j = 0
        for group in range(count):
            message = table_count + mini_bucket
            begin = end = scope_start[message]
            marks[0] += 1
            while j < group_end[group]:
                members[member_count + j] = function = pending[j]
                j += 1
                arity = scope_start[function + 1] - scope_start[function]
                if end + arity > len(scopes):
                    scopes = ensure_capacity(scopes, end + arity)
                for k in range(scope_start[function], scope_start[function + 1] - 1):
                    ancestor = scopes[k]
                    if marks[ancestor] != marks[0]:
                        marks[ancestor] = marks[0]
                        _insert_sorted(scopes, begin, end, ancestor)
                        end += 1
                        if last_bucket[ancestor] != node:
                            last_bucket[ancestor], occurrence_count[ancestor] = node, 0
                            pseudo_width[node] += 1
                        occurrence_count[ancestor] += 1
            mini_bucket += 1
            scope_start[message + 1], member_start[mini_bucket] = end, member_count + j
            bucket = scopes[end - 1] if end > begin else 0
            list_next[message], list_head[bucket] = list_head[bucket], message + 1

        index = shared_start[node_count - 1 - node]
        shared = ensure_capacity(shared, index + end - begin)
        for k in range(begin, end):
            if count > 1 and occurrence_count[scopes[k]] == count:
                shared[index] = scopes[k]
                index += 1
        shared_start[node_count - node] = index
        node, pending_count = node - 1, 0
    functions = table_count, scope_start, scopes, member_start, members
    partition = (*functions, first, mini_buckets, pseudo_width, shared_start, shared)
    return partition, node, mini_bucket, pending, pending_count, list_head, list_next
