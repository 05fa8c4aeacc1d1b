"""The arrays from which each thread of an EDAC search starts.

An *arc* is a table as one of its variables sees it. Its *links* lead to the table's other
variables. Variables are numbered in elimination order, and costs move towards higher numbers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bucketlens.model.network import Network, compute_minima
from bucketlens.model.precision import CostScale, measure_costs
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets, list_ranges
from bucketlens.runtime.deadlines import check_deadline, compile_cancellable
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.threads import is_stopped

BLOCK_SIZE = 8  # the lanes of a vector, and the unit of the trail
MAX_SMALL_ARITY = 3  # up to it, each arc has a copy of the table with its own values in rows

# `unary` and `shift` are offsets of vectors in the state. The last variable only ends the ranges.
VARIABLE = np.dtype([("unary", "i8"), ("first_arc", "i8")])
_VECTOR_FIELDS = [("variable", "i4"), ("domain_size", "i4"), ("unary", "i4"), ("shift", "i4")]
ARC = np.dtype(
    [
        *_VECTOR_FIELDS,
        ("costs", "i8"),  # the table's offset
        ("is_derived", "i8"),  # whether search made the table, by eliminating a variable
        ("stride", "i8"),  # between the variable's values
        ("table", "i4"),  # in the network
        ("source_stride", "i4"),  # in the network's table
        ("first_link", "i4"),
        ("link_count", "i4"),  # negated once the table is projected, or summed into another
        ("earlier_bits", "i4"),  # the links to variables that are eliminated earlier
        ("provider_bits", "i4"),  # the links to variables that no earlier arc of `variable` reaches
    ]
)
LINK = np.dtype([*_VECTOR_FIELDS, ("arc", "i4"), ("bit", "i4"), ("stride", "i8")])


class Layout(NamedTuple):
    order: Ints  # the network's index of each variable
    variables: NDArray[Any]
    arcs: NDArray[Any]
    links: NDArray[Any]
    costs: Floats
    vectors: Floats  # the initial unary costs and shifts
    constant: float
    scale: CostScale
    max_row_count: int  # of a small table's arc


def pad_blocks[T: (int, Ints)](size: T) -> T:
    return (size + BLOCK_SIZE - 1) // BLOCK_SIZE * BLOCK_SIZE


def allocate_blocks(size: int) -> Floats:
    """Allocate `size` uninitialised floats, aligned so that each block is one CPU cache line."""
    raw = np.empty(size + BLOCK_SIZE)
    padding = -raw.ctypes.data // raw.itemsize % BLOCK_SIZE
    return raw[padding : padding + size]


def estimate_bytes(network: Network, state_count: int) -> float:
    """Return about the most memory that a layout of `network` and `state_count` states take."""
    arities, sizes = np.diff(network.scope_start), np.diff(network.cost_start)
    table_bytes = 8 * sizes @ np.where(arities <= MAX_SMALL_ARITY, arities, 1)
    arc_bytes = arities @ (ARC.itemsize + LINK.itemsize * (arities - 1))
    arc_bytes += 8 * network.domains[network.scopes].sum()
    return float(1.5 * table_bytes + 3 * (1 + state_count) * arc_bytes)


def create_layout(network: Network, order: Ints) -> Layout:
    """Lay out `network`. `order` lists its variables of several values, first eliminated first."""
    rank = np.zeros_like(network.domains)
    rank[order] = np.arange(len(order))
    domains, arities = network.domains[order], np.diff(network.scope_start)
    tables = np.repeat(np.arange(len(arities)), arities)  # by scope entry

    # Small tables are propagated at once, so they have the first claim on unary costs.
    entries = np.flatnonzero(arities[tables] > 1)
    priority = np.where(arities > MAX_SMALL_ARITY, arities, -arities)[tables[entries]]
    entries = entries[np.lexsort((priority, rank[network.scopes[entries]]))]
    arcs = np.zeros(len(entries), ARC)
    arcs["table"], arcs["variable"] = tables[entries], rank[network.scopes[entries]]
    arcs["domain_size"], arcs["link_count"] = domains[arcs["variable"]], arities[arcs["table"]] - 1
    arcs["source_stride"] = _compute_strides(network, tables)[entries]
    starts = compute_offsets(pad_blocks(domains))
    shifts = _pack_vectors(domains[arcs["variable"]]) + starts[-1]
    arcs["unary"], arcs["shift"] = starts[arcs["variable"]], shifts[:-1]
    variables = np.zeros(len(order) + 1, VARIABLE)
    variables["unary"] = starts
    variables["first_arc"] = np.searchsorted(arcs["variable"], np.arange(len(variables)))

    check_deadline()
    links, owners = _link_arcs(arcs, len(order))
    check_deadline()
    costs = _copy_tables(network, arcs, links, owners)
    vectors, constant = _create_vectors(network, rank, variables, arcs, int(shifts[-1]))
    row_counts = np.diff(network.cost_start)[arcs["table"]] // arcs["domain_size"]
    max_row_count = int(row_counts.max(initial=0, where=arcs["link_count"] < MAX_SMALL_ARITY))
    scale = measure_costs(network)
    return Layout(order, variables, arcs, links, costs, vectors, constant, scale, max_row_count)


def _pack_vectors(sizes: Ints) -> Ints:
    """Return the offsets of vectors, and their end. Short ones share blocks, but none spans two."""
    sizes = np.where(sizes > 4, pad_blocks(sizes), sizes + sizes % 2)
    order = np.argsort(-np.minimum(sizes, BLOCK_SIZE), kind="stable")
    offsets = compute_offsets(sizes[order])
    offsets[order], offsets[-1] = offsets[:-1].copy(), pad_blocks(offsets[-1])
    return offsets


def _compute_strides(network: Network, tables: Ints) -> Ints:
    """Return the stride of each entry of `network.scopes` in its table."""
    strides = np.ones_like(tables)
    distances = network.scope_start[tables + 1] - 1 - np.arange(len(tables))
    for distance in range(1, distances.max(initial=0) + 1):
        entries = np.flatnonzero(distances == distance) + 1
        strides[entries - 1] = strides[entries] * network.domains[network.scopes[entries]]
    return strides


def _link_arcs(arcs: NDArray[Any], variable_count: int) -> tuple[NDArray[Any], Ints]:
    """Return the links of `arcs`, last eliminated first, and the arc that owns each."""
    by_table = np.lexsort((-arcs["variable"], arcs["table"]))
    first = np.searchsorted(arcs["table"][by_table], arcs["table"])
    arities = arcs["link_count"].astype(np.int64) + 1
    owners, members = np.repeat(np.arange(len(arcs)), arities), list_ranges(first, arities)
    is_other = by_table[members] != owners
    owners, members = owners[is_other], members[is_other]
    links = np.zeros(len(owners), LINK)
    links["arc"], links["bit"] = by_table[members], 1 << (members - first[owners])
    for name, _ in _VECTOR_FIELDS:
        links[name] = arcs[name][links["arc"]]
    arcs["first_link"] = compute_offsets(arities - 1)[:-1]

    check_deadline()
    sources = arcs["variable"][owners].astype(np.int64)
    is_earlier = links["variable"] < sources
    arcs["earlier_bits"] = np.bincount(owners, links["bit"] * is_earlier, len(arcs))
    # If two tables took costs from one neighbour, they could pass them around for ever.
    claims = np.unique(sources * variable_count + links["variable"], return_index=True)[1]
    arcs["provider_bits"] = np.bincount(owners[claims], links["bit"][claims], len(arcs))
    return links, owners


def _copy_tables(network: Network, arcs: NDArray[Any], links: NDArray[Any], owners: Ints) -> Floats:
    """Set the offsets and strides of `arcs` and `links`, and return the costs that they index."""
    domain_sizes, source_strides = arcs["domain_size"].astype(np.int64), arcs["source_stride"]
    is_small = arcs["link_count"] < MAX_SMALL_ARITY
    row_lengths = np.where(is_small & (domain_sizes > 4), pad_blocks(domain_sizes), domain_sizes)
    row_counts = np.diff(network.cost_start)[arcs["table"]] // domain_sizes
    is_copied = is_small | (source_strides == 1)
    starts = _pack_vectors(row_counts * row_lengths * is_copied)
    shared_starts = np.zeros_like(network.cost_start)
    shared_starts[arcs["table"][is_copied]] = starts[:-1][is_copied]
    arcs["costs"] = np.where(is_small, starts[:-1], shared_starts[arcs["table"]])
    arcs["stride"] = np.where(is_small, 1, source_strides)
    strides = source_strides[links["arc"]]
    row_strides = strides // np.where(strides > source_strides[owners], domain_sizes[owners], 1)
    links["stride"] = np.where(is_small[owners], row_strides * row_lengths[owners], strides)
    costs = allocate_blocks(int(starts[-1]) + BLOCK_SIZE)
    _transpose_tables(network, arcs, row_counts * is_copied, row_lengths, costs)
    return costs


@compile_cancellable
def _transpose_tables(
    stop_flag: Ints,
    network_: Network,
    arcs: NDArray[Any],
    row_counts: Ints,
    row_lengths: Ints,
    costs_: Floats,
) -> None:
    """Copy each arc's table to `costs_`, with the axis of its variable last."""
    network, costs = as_pointers(network_), as_pointers(costs_)
    for index in range(len(arcs)):
        arc, stride = arcs[index], arcs[index].source_stride
        for row in range(row_counts[index]):
            if is_stopped(stop_flag):
                return
            source = network.cost_start[arc.table] + row // stride * stride * arc.domain_size
            source, target = source + row % stride, arc.costs + row * row_lengths[index]
            for value in range(arc.domain_size):
                costs[target + value] = network.costs[source + value * stride]


def _create_vectors(
    network: Network, rank: Ints, variables: NDArray[Any], arcs: NDArray[Any], size: int
) -> tuple[Floats, float]:
    """Return unary costs and shifts under which each table's minimum is 0, and the constant."""
    minima, sizes = compute_minima(network), np.diff(network.cost_start)
    constant, vectors = float(minima.sum()), np.zeros(size)
    minima = np.where(minima < np.inf, minima, 0)
    is_free = network.domains > 1
    vectors[: variables["unary"][-1]] = np.inf
    vectors[list_ranges(variables["unary"][rank[is_free]], network.domains[is_free])] = 0
    tables = np.flatnonzero(np.diff(network.scope_start) == 1)
    starts = variables["unary"][rank[network.scopes[network.scope_start[tables]]]]
    costs = network.costs[list_ranges(network.cost_start[tables], sizes[tables])]
    costs -= np.repeat(minima[tables], sizes[tables])
    np.add.at(vectors, list_ranges(starts, sizes[tables]), costs)
    first_arcs = arcs[arcs["earlier_bits"] == 0]
    counts = first_arcs["domain_size"].astype(np.int64)
    shifts = np.repeat(-minima[first_arcs["table"]], counts)
    vectors[list_ranges(first_arcs["shift"], counts)] = shifts
    return vectors, constant
