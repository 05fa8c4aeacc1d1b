"""Evaluate a bucket's row for an assignment, for error evaluation and search.

The *reduced cost* of value y of Y is the sum of Y's bucket at y, minus its outgoing messages. It is
never negative, its minimum over y is the bucket error, and an assignment's cost is the MBE bound
plus the reduced costs of its values.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bucketlens.minibucket.elimination import Heuristic
from bucketlens.minibucket.partition import Partition
from bucketlens.model.network import allocate_zeros, ensure_capacity
from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.runtime.jit import compile_inline, compile_kernel
from bucketlens.runtime.simd import (
    Vector,
    broadcast_float64x4,
    broadcast_float64x8,
    broadcast_int32x8,
    broadcast_scalar,
    load_vector,
    store_vector,
)

Offsets = NDArray[np.int32]

# A bucket's columns are its functions, then its outgoing messages. Eight columns make a group,
# whose offsets are computed together.
BUCKET = np.dtype(
    [
        ("domain_size", "i8"),
        ("first_group", "i8"),
        ("group_count", "i8"),
        ("function_count", "i8"),
        ("column_count", "i8"),
    ]
)


class BucketIndex(NamedTuple):
    """Table offsets and strides of every bucket, laid out for SIMD."""

    buckets: NDArray[Any]  # by node
    bases: Ints  # [group, lane]: start offset of the column's table
    term_start: Ints  # by group: a term for each ancestor in any of its columns
    ancestors: Ints  # by term
    strides: Offsets  # [term, lane]
    tables: Floats


_INDEX_CACHE: WeakKeyDictionary[Heuristic, BucketIndex] = WeakKeyDictionary()


def index_buckets(heuristic: Heuristic) -> BucketIndex:
    """Return the `BucketIndex` of `heuristic`, which is built once and cached."""
    if heuristic not in _INDEX_CACHE:
        _INDEX_CACHE[heuristic] = _build_index(heuristic)
    return _INDEX_CACHE[heuristic]


def _build_index(heuristic: Heuristic) -> BucketIndex:
    plan, partition = heuristic.plan, heuristic.plan.partition
    buckets = np.empty(len(plan.tree), BUCKET)
    first_mini_bucket = partition.first
    mini_bucket_count = partition.mini_buckets
    member_start = partition.member_start
    buckets["domain_size"] = plan.tree.domain
    buckets["function_count"] = (
        member_start[first_mini_bucket + mini_bucket_count] - member_start[first_mini_bucket]
    )
    buckets["column_count"] = buckets["function_count"] + mini_bucket_count
    buckets["column_count"][0] -= 1  # the root has no message, so its reduced cost is the bound
    buckets["group_count"] = (buckets["column_count"] + 7) // 8
    buckets["first_group"] = np.cumsum(buckets["group_count"]) - buckets["group_count"]
    bases, term_start, ancestors, strides = _build_terms(
        partition, plan.tree.domain, plan.table_start, buckets
    )
    return BucketIndex(
        buckets, bases, term_start, ancestors, strides.astype(np.int32), heuristic.tables
    )


def allocate_offsets(index: BucketIndex) -> Offsets:
    """Allocate the `offsets` buffer that `compute_reduced_costs` needs for `index`."""
    return np.zeros(8 * index.buckets["group_count"].max() + 8, np.int32)


@compile_kernel
def _build_terms(
    partition: Partition, domain: Ints, table_start: Ints, buckets: NDArray[Any]
) -> tuple[Ints, Ints, Ints, Ints]:
    """Return the `bases`, `term_start`, `ancestors` and `strides` of a `BucketIndex`.

    `buckets` and `domain` are indexed by node, and `table_start` by function of `partition`.
    """
    node_count = len(domain)
    group_count = buckets[node_count - 1].first_group + buckets[node_count - 1].group_count
    bases, term_start = allocate_zeros(8 * group_count), allocate_zeros(group_count + 1)
    ancestors, strides, term_of = (
        allocate_zeros(len(partition.scopes) * 2),
        allocate_zeros(64),
        allocate_zeros(node_count),
    )
    term_count = 0
    for node in range(node_count):
        bucket, first_mini_bucket = buckets[node], partition.first[node]
        for column in range(bucket.column_count):
            group, lane = bucket.first_group + column // 8, column % 8
            if column < bucket.function_count:
                function, has_bucket_axis = (
                    partition.members[partition.member_start[first_mini_bucket] + column],
                    1,
                )
            else:
                function, has_bucket_axis = (
                    partition.tables + first_mini_bucket + column - bucket.function_count,
                    0,
                )
            bases[8 * group + lane] = table_start[function]
            scope_begin, scope_end = (
                partition.scope_start[function],
                partition.scope_start[function + 1] - has_bucket_axis,
            )
            strides = ensure_capacity(strides, 8 * (term_count + scope_end - scope_begin))
            stride = domain[node] if has_bucket_axis else 1
            for k in range(scope_end - 1, scope_begin - 1, -1):
                ancestor = partition.scopes[k]
                if term_of[ancestor] <= term_start[group]:
                    ancestors[term_count] = ancestor
                    term_count += 1
                    term_of[ancestor] = term_count
                strides[8 * (term_of[ancestor] - 1) + lane] = stride
                stride *= domain[ancestor]
            term_start[group + 1] = term_count
    return bases, term_start, ancestors[:term_count], strides[: 8 * term_count]


@compile_inline
def _sum_functions(
    total: Vector, index: BucketIndex, bucket: Any, offsets: Offsets, y: int
) -> Vector:
    """Return `total` plus the functions of `bucket` at `offsets`, one lane per value from `y`."""
    for column in range(bucket.function_count):
        base = index.bases[8 * bucket.first_group + column]
        total = total + load_vector(total, index.tables, y + base + offsets[column])
    return total


@compile_inline
def compute_reduced_costs(
    index: BucketIndex, node: int, values: Offsets, offsets: Offsets, row: Floats, row_start: int
) -> float:
    """Write the reduced costs of `node` to `row[row_start:]`, plus up to 7 padding entries.

    `values` holds the ancestors' values. Their reduced costs must be finite, which makes the
    outgoing messages in `index` finite. `offsets` is scratch. Returns the sum of those messages.
    """
    bucket = index.buckets[node]
    for group_index in range(bucket.group_count):
        group, total = bucket.first_group + group_index, broadcast_int32x8(0)
        for term in range(index.term_start[group], index.term_start[group + 1]):
            value = broadcast_scalar(total, values[index.ancestors[term]])
            total = total + value * load_vector(total, index.strides, 8 * term)
        store_vector(offsets, 8 * group_index, total)
    message_sum = 0.0
    for column in range(bucket.function_count, bucket.column_count):
        message_sum += index.tables[index.bases[8 * bucket.first_group + column] + offsets[column]]
    if bucket.domain_size <= 4:
        store_vector(
            row,
            row_start,
            _sum_functions(broadcast_float64x4(-message_sum), index, bucket, offsets, 0),
        )
    else:
        for y in range(0, bucket.domain_size, 8):
            store_vector(
                row,
                row_start + y,
                _sum_functions(broadcast_float64x8(-message_sum), index, bucket, offsets, y),
            )
    return message_sum
