"""The assignments at which a bucket's error is evaluated, as offsets into its tables.

Variables are grouped into chunks with precomputed offsets, so that an assignment costs one draw
and one vector addition per chunk. Enumeration differs only in how it generates the draws.
"""

from typing import Any, NamedTuple

import numpy as np

from bucketlens.minibucket.buckets import BucketIndex, Offsets
from bucketlens.model.network import allocate_zeros
from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.jit import compile_helper, compile_inline, compile_vectorised
from bucketlens.runtime.random import hash_counter
from bucketlens.runtime.simd import broadcast_int32x8, load_vector, store_vector

BATCH_SIZE = 256
_MAX_CHUNK_SIZE = 256  # value combinations, so that the offsets fit the L1 cache


class Chunks(NamedTuple):
    sizes: Ints  # by chunk, fastest-varying first
    pair_start: Ints  # by group of columns: a pair for each chunk that it depends on
    pair_chunk: Ints
    pair_table: Ints  # where its offsets start in `table`
    table: Offsets  # [pair, combination, lane]


@compile_helper
def split_scope(index: BucketIndex, bucket: Any, scope: Ints) -> Chunks:
    """Group `scope`, the ascending ancestors of `bucket` in `index`, into chunks with offsets."""
    sizes, chunk_of, period = (
        allocate_zeros(len(scope) + 1),
        allocate_zeros(len(scope)),
        allocate_zeros(len(scope)),
    )
    chunk, sizes[0] = 0, 1
    for k in range(len(scope) - 1, -1, -1):
        domain_size = index.buckets[scope[k]].domain_size
        if sizes[chunk] > 1 and sizes[chunk] * domain_size > _MAX_CHUNK_SIZE:
            chunk += 1
            sizes[chunk] = 1
        chunk_of[k], period[k] = chunk, sizes[chunk]
        sizes[chunk] *= domain_size

    first_term = index.term_start[bucket.first_group]
    term_count = index.term_start[bucket.first_group + bucket.group_count] - first_term
    pair_start, pair_chunk, pair_table = (
        allocate_zeros(bucket.group_count + 1),
        allocate_zeros(term_count),
        allocate_zeros(term_count + 1),
    )
    term_pair, term_scope_index, pair_of = (
        allocate_zeros(term_count),
        allocate_zeros(term_count),
        allocate_zeros(chunk + 1),
    )
    pair_count = 0
    for group_index in range(bucket.group_count):
        group = bucket.first_group + group_index
        for term in range(index.term_start[group], index.term_start[group + 1]):
            low, high = 0, len(scope) - 1
            while low < high:
                middle = (low + high) // 2
                if scope[middle] < index.ancestors[term]:
                    low = middle + 1
                else:
                    high = middle
            term_chunk = chunk_of[low]
            if pair_of[term_chunk] <= pair_start[group_index]:
                pair_chunk[pair_count], pair_table[pair_count + 1] = (
                    term_chunk,
                    pair_table[pair_count] + 8 * sizes[term_chunk],
                )
                pair_count += 1
                pair_of[term_chunk] = pair_count
            term_pair[term - first_term], term_scope_index[term - first_term] = (
                pair_of[term_chunk] - 1,
                low,
            )
        pair_start[group_index + 1] = pair_count

    table = np.zeros(pair_table[pair_count], np.int32)
    for term in range(term_count):
        k, table_index = term_scope_index[term], pair_table[term_pair[term]]
        domain_size, stride = index.buckets[scope[k]].domain_size, 8 * (first_term + term)
        while table_index < pair_table[term_pair[term] + 1]:
            offset = broadcast_int32x8(0)
            for _ in range(domain_size):
                for _ in range(period[k]):
                    store_vector(
                        table, table_index, load_vector(offset, table, table_index) + offset
                    )
                    table_index += 8
                offset = offset + load_vector(offset, index.strides, stride)
    return Chunks(sizes[: chunk + 1], pair_start, pair_chunk, pair_table, table)


@compile_vectorised
def draw_uniformly(draws: Offsets, start: int, size: int, rng_counter: int) -> None:
    """Write a batch of uniform samples below `size` to `draws[start:]`, from `rng_counter`."""
    for j in range(BATCH_SIZE):
        draws[start + j] = (hash_counter(rng_counter + j) >> 23) * size >> 40


@compile_inline
def enumerate_digits(draws: Offsets, start: int, size: int, period: int, batch_start: int) -> None:
    """Write one digit of the assignments numbered from `batch_start` to `draws[start:]`.

    The digit has radix `size` and place value `period`.
    """
    digit, remaining = batch_start // period % size, period - batch_start % period
    for j in range(BATCH_SIZE):
        draws[start + j] = digit
        remaining -= 1
        if remaining == 0:
            digit, remaining = (digit + 1 if digit + 1 < size else 0), period


@compile_inline
def compute_batch_offsets(
    chunks: Chunks, group_count: int, draws: Offsets, offsets: Offsets
) -> None:
    """Convert a batch's `draws` from `chunks` to `offsets[assignment, column]`."""
    for group_index in range(group_count):
        for j in range(0, BATCH_SIZE, 4):  # unrolled, because the inner loop is short
            a = b = c = d = broadcast_int32x8(0)
            for pair in range(chunks.pair_start[group_index], chunks.pair_start[group_index + 1]):
                start, base = chunks.pair_chunk[pair] * BATCH_SIZE + j, chunks.pair_table[pair]
                a = a + load_vector(a, chunks.table, base + 8 * draws[start])
                b = b + load_vector(a, chunks.table, base + 8 * draws[start + 1])
                c = c + load_vector(a, chunks.table, base + 8 * draws[start + 2])
                d = d + load_vector(a, chunks.table, base + 8 * draws[start + 3])
            store_vector(offsets, 8 * (j * group_count + group_index), a)
            store_vector(offsets, 8 * ((j + 1) * group_count + group_index), b)
            store_vector(offsets, 8 * ((j + 2) * group_count + group_index), c)
            store_vector(offsets, 8 * ((j + 3) * group_count + group_index), d)
