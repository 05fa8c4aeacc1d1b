"""What one thread of an EDAC search changes, and the trail that undoes it.

Tables never change. A tuple costs its entry plus a shift for each of its values, and a removed
value has an infinite unary cost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bucketlens.model.network import Network
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets, list_ranges
from bucketlens.runtime.jit import compile_inline
from bucketlens.runtime.simd import Vector, broadcast_float64x8, load_vector, store_vector
from bucketlens.search.edac.layout import (
    BLOCK_SIZE,
    Layout,
    allocate_blocks,
    pad_blocks,
)

MAX_DERIVED_ENTRIES = 1 << 20
NONE = -1
_ROUNDING = 2.0**-44  # relative to the largest cost

# The offsets in `State.vectors` of arrays that have an entry for each variable.
_OFFSETS = (
    "sizes",  # the remaining values, or 0 once the variable is assigned or eliminated
    "max_costs",  # of the remaining values
    "supports",  # a value of no cost that is fully supported in every table
    "inactive_weights",  # of the arcs to no free variable
)
CONTROL = np.dtype(
    [
        ("bound", "f8"),  # without the layout's constant
        ("limit", "f8"),
        ("root_tolerance", "f8"),  # with which the root was last propagated
        ("max_stable_work", "i8"),  # of one propagation, before its tolerance doubles
        ("max_rows", "i8"),  # a large table is ignored while more rows remain
        ("tolerance", "f8"),  # a smaller cost counts as 0, so that propagation ends
        ("min_tolerance", "f8"),
        ("magnitude", "f8"),
        ("min_improvement", "f8"),
        ("extension_bits", "i8"),  # 0 if unary costs must not move into tables
        ("last_arc", "i8"),  # that moved a cost
        ("conflict_variable", "i8"),
        ("variable_count", "i8"),
        ("trail_size", "i8"),  # in blocks
        ("epoch", "i8"),
        ("work", "i8"),
        ("nodes", "i8"),
        ("derived_size", "i8"),
        ("eliminated_count", "i8"),
        ("assigned_count", "i8"),
        *((name, "i8") for name in (*_OFFSETS, "arcs", "links")),
    ]
)
STATUS = np.dtype(
    [
        ("weight", "f8"),  # of all its arcs
        ("keeping_gain", "f8"),  # the share of the gap that its recent decisions closed
        ("removing_gain", "f8"),
        ("has_lost_values", "i4"),
        ("preferred_value", "i4"),
    ]
)
ROW = np.dtype([("offset", "i8"), ("cost", "f8")])
QUEUE_COUNT = 4  # a power of two


class State(NamedTuple):
    control: NDArray[Any]
    vectors: Floats  # all that the trail restores
    arcs: NDArray[Any]  # a view of `vectors`
    links: NDArray[Any]  # a view of `vectors`
    costs: Floats
    derived_costs: Floats  # a stack of tables
    variables: NDArray[Any]
    epochs: Ints  # by block: when it was last saved
    trail: Floats
    trail_offsets: Ints
    statuses: NDArray[Any]  # by variable
    weights: Floats  # by arc: 1, plus the conflicts that its table has caused
    queues: Ints  # a bit for each variable, in interleaved words
    assigned: Ints  # a stack of variables whose tables are yet to be projected
    eliminated: Ints  # a stack of variables
    values: Ints  # of the assigned variables; scratch for the others
    rows: NDArray[Any]
    marginal: Floats


def create_state(layout: Layout, max_rows: int) -> State:
    variable_count, scale = len(layout.order), layout.scale
    controls, padded_sizes = np.zeros(1, CONTROL), np.diff(layout.variables["unary"])
    parts = dict.fromkeys(_OFFSETS, np.zeros(variable_count))
    parts["sizes"] = padded_sizes + 1.0  # so that the first propagation notes every size
    parts |= {"arcs": layout.arcs.view(np.float64), "links": layout.links.view(np.float64)}
    size = len(layout.vectors) + sum(pad_blocks(len(part)) for part in parts.values())
    vectors, offset, control = allocate_blocks(size), len(layout.vectors), controls[0]
    vectors[:offset], vectors[offset:] = layout.vectors, 0
    for name, part in parts.items():
        vectors[offset : offset + len(part)] = part
        control[name], offset = offset, offset + pad_blocks(len(part))
    control["variable_count"], control["root_tolerance"] = variable_count, np.inf
    control["conflict_variable"] = control["last_arc"] = NONE
    control["max_rows"], control["magnitude"] = max_rows, 2 * scale.magnitude or 1
    control["max_stable_work"] = 32 * len(layout.costs)
    control["min_tolerance"] = 0.25 if scale.is_integral else _ROUNDING * scale.max_abs_cost
    statuses = np.zeros(variable_count, STATUS)
    statuses["weight"], statuses["preferred_value"] = np.diff(layout.variables["first_arc"]), NONE
    statuses["keeping_gain"] = statuses["removing_gain"] = 0.5
    max_size, max_degree = int(padded_sizes.max(initial=0)), int(statuses["weight"].max(initial=0))
    assigned, eliminated, values = np.zeros((3, variable_count), np.int64)
    return State(
        controls,
        vectors,
        vectors[control["arcs"] :][: len(parts["arcs"])].view(layout.arcs.dtype),
        vectors[control["links"] :][: len(parts["links"])].view(layout.links.dtype),
        layout.costs,
        allocate_blocks(MAX_DERIVED_ENTRIES + BLOCK_SIZE),
        layout.variables,
        np.zeros(size // BLOCK_SIZE, np.int64),
        allocate_blocks(3 * size),
        np.empty(3 * size // BLOCK_SIZE, np.int64),
        statuses,
        np.ones(len(layout.arcs)),
        np.repeat([2**62, 0], [QUEUE_COUNT, QUEUE_COUNT * (variable_count // 64 + 1)]),
        assigned,
        eliminated,
        values,
        np.empty(max(max_rows, layout.max_row_count, max_size, 2 * max_degree + 1), ROW),
        allocate_blocks(max_size),
    )


def grow_trail(state: State) -> State:
    """Return `state`, whose trail must be empty, with a trail of twice the capacity."""
    offsets = np.empty(2 * len(state.trail_offsets), np.int64)
    return state._replace(trail=allocate_blocks(BLOCK_SIZE * len(offsets)), trail_offsets=offsets)


def get_unary_costs(network: Network, layout: Layout, vectors: Floats) -> Floats:
    """Return the unary cost in `vectors` of each value of `network`, in the network's order."""
    costs, sizes = np.zeros(network.domains.sum()), network.domains[layout.order]
    targets = list_ranges(compute_offsets(network.domains)[layout.order], sizes)
    costs[targets] = vectors[list_ranges(layout.variables["unary"][:-1], sizes)]
    return costs


@compile_inline
def get_size(state: State, variable: int) -> float:
    return float(state.vectors[state.control[0].sizes + variable])


@compile_inline
def get_table(state: State, arc: Any) -> Floats:
    """Return the array that the offsets of `arc` refer to."""
    return state.derived_costs if arc.is_derived else state.costs


@compile_inline
def load_block(array: Floats, offset: int) -> Vector:
    return load_vector(broadcast_float64x8(0.0), array, offset)


@compile_inline
def save_block(state: State, offset: int) -> None:
    """Put the block that contains `offset` on the trail, once in each epoch."""
    control, block = state.control[0], offset >> 3
    if state.epochs[block] != control.epoch:
        state.epochs[block], state.trail_offsets[control.trail_size] = control.epoch, block << 3
        store_vector(state.trail, control.trail_size << 3, load_block(state.vectors, block << 3))
        control.trail_size += 1


@compile_inline
def set_block(state: State, offset: int, vector: Vector) -> None:
    """Store `vector`. Lanes beyond the block that contains `offset` must not change."""
    save_block(state, offset)
    store_vector(state.vectors, offset, vector)


@compile_inline
def set_entry(state: State, offset: int, value: float) -> None:
    save_block(state, offset)
    state.vectors[offset] = value


@compile_inline
def set_link_count(state: State, arc_index: int, link_count: int) -> None:
    """Activate an inactive arc, or with a negative `link_count` deactivate an active one."""
    arc, control = state.arcs[arc_index], state.control[0]
    save_block(state, control.arcs + arc_index * BLOCK_SIZE)
    arc.link_count, offset = link_count, control.inactive_weights + arc.variable
    weight = state.weights[arc_index]
    set_entry(state, offset, state.vectors[offset] + (-weight if link_count > 0 else weight))


@compile_inline
def restore_trail(state: State, trail_size: int) -> None:
    """Undo the changes since the trail had `trail_size` blocks, and start a new epoch."""
    control = state.control[0]
    for index in range(control.trail_size - 1, trail_size - 1, -1):
        store_vector(state.vectors, state.trail_offsets[index], load_block(state.trail, index << 3))
    control.trail_size = trail_size
    control.epoch += 1
