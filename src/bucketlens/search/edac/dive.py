"""One depth-first dive of hybrid best-first search (Allouche et al., 2015)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.jit import compile_inline
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.simd import store_vector
from bucketlens.search.edac.branching import choose_decision, choose_variable, record_outcome
from bucketlens.search.edac.consistency import measure_gap, propagate, set_tolerance
from bucketlens.search.edac.domains import normalise_variable, restrict_domain
from bucketlens.search.edac.elimination import assign_eliminated
from bucketlens.search.edac.layout import BLOCK_SIZE
from bucketlens.search.edac.queues import CHANGED, ELIMINABLE, UNSUPPORTED, enqueue_variable
from bucketlens.search.edac.state import NONE, State, load_block, restore_trail

_DESCENT_RATIO = 16  # of the work, that a dive may take to reach a leaf or a conflict

LEVEL = np.dtype(
    [
        ("open_bound", "f8"),  # of the opposite decision; infinite unless that is left to search
        ("bound", "f8"),  # this and the rest are from before the decision
        ("trail_size", "i8"),
        ("derived_size", "i8"),
        ("eliminated_count", "i8"),
    ]
)
OUTCOME = np.dtype(
    [
        ("depth", "i8"),
        ("bound", "f8"),  # of the path's last node; infinite if the dive has left nothing to search
        ("replay_work", "i8"),
        ("has_solution", "i8"),
        ("is_trail_full", "i8"),
    ]
)


@compile_cancellable
def dive(
    stop_flag_: Ints,
    state_: State,
    path_: NDArray[Any],
    levels_: NDArray[Any],
    outcomes: NDArray[Any],
    values: Ints,
    unary_costs: Floats,
    max_work: int,
    max_nodes: int,
) -> None:
    """Search below the first `depth` decisions of `path_`, for about `max_work`.

    Leaves the best solution in `values`, the first node's costs in `unary_costs`, and the open
    nodes in the other arrays. `state_` is at the root before and after.
    """
    max_trail_size = len(state_.trail_offsets) - len(state_.epochs)
    stop_flag, state = as_pointers(stop_flag_), as_pointers(state_)
    path, levels, outcome = as_pointers(path_), as_pointers(levels_), outcomes[0]
    control, first_depth = state.control[0], outcome.depth
    control.derived_size = control.eliminated_count = 0
    _propagate_root(stop_flag, state)
    root_bound, is_consistent = control.bound, control.bound < control.limit
    control.work = control.nodes = 0
    for variable in range(control.variable_count):
        enqueue_variable(state, ELIMINABLE, variable)
    for depth in range(first_depth):
        is_consistent = is_consistent and restrict_domain(
            state, path[depth], path[depth].is_kept != 0
        )
    is_consistent = propagate(stop_flag, state, is_consistent, True)
    outcome.replay_work = control.work
    for offset in range(0, len(unary_costs), BLOCK_SIZE):
        store_vector(unary_costs, offset, load_block(state.vectors, offset))

    depth, is_stopping, is_kept = first_depth, False, True
    while True:
        variable = choose_variable(state) if is_consistent and not is_stopping else NONE
        if variable != NONE:
            outcome.is_trail_full = control.trail_size > max_trail_size
            is_late = control.work - outcome.replay_work > max_work * (
                _DESCENT_RATIO if is_kept else 1
            )
            is_stopping = is_late or control.nodes >= max_nodes or outcome.is_trail_full != 0
            if is_stopping:
                outcome.depth, outcome.bound = depth, control.bound
        elif is_consistent and not is_stopping:
            _record_solution(state, values)
            outcome.has_solution = 1

        is_kept = variable != NONE and not is_stopping
        if is_kept:
            choose_decision(state, variable, path[depth])
            _save_level(state, levels[depth])
        else:  # take the opposite of the latest open decision
            depth -= 1
            while depth >= first_depth and not levels[depth].open_bound < control.limit:
                depth -= 1
            if depth < first_depth:
                break
            _restore_level(state, levels[depth])

        set_tolerance(state)
        gap, decision, level = measure_gap(state), path[depth], levels[depth]
        is_consistent = propagate(stop_flag, state, restrict_domain(state, decision, is_kept), True)
        gain = (control.bound - level.bound) / gap
        record_outcome(state, decision.variable, is_kept, is_consistent, gain)
        control.nodes += 1
        if not is_stopping:
            decision.is_kept, level.open_bound = is_kept, level.bound if is_kept else math.inf
            depth += 1
        else:  # the opposite is only bounded, for a later dive
            level.open_bound = control.bound if is_consistent else math.inf
    restore_trail(state, 0)
    control.bound = root_bound


@compile_inline
def _propagate_root(stop_flag: Ints, state: State) -> None:
    """Propagate the root for good, while the tolerance falls. A conflict makes its bound infinite.

    It eliminates nothing, because an open node may have a decision on any variable.
    """
    control = state.control[0]
    set_tolerance(state)
    while control.tolerance < control.root_tolerance / 1.5 and control.bound < control.limit:
        control.root_tolerance, is_consistent = control.tolerance, True
        for variable in range(control.variable_count):
            is_consistent = is_consistent and normalise_variable(state, variable)
            state.statuses[variable].has_lost_values = 1
            enqueue_variable(state, CHANGED, variable)
            enqueue_variable(state, UNSUPPORTED, variable)
        if not propagate(stop_flag, state, is_consistent, False):
            control.bound = math.inf
        set_tolerance(state)
    control.trail_size = 0
    control.epoch += 1


@compile_inline
def _save_level(state: State, level: Any) -> None:
    control = state.control[0]
    level.bound, level.trail_size = control.bound, control.trail_size
    level.derived_size, level.eliminated_count = control.derived_size, control.eliminated_count
    control.epoch += 1


@compile_inline
def _restore_level(state: State, level: Any) -> None:
    control = state.control[0]
    restore_trail(state, level.trail_size)
    control.bound = level.bound
    control.derived_size, control.eliminated_count = level.derived_size, level.eliminated_count


@compile_inline
def _record_solution(state: State, values: Ints) -> None:
    control = state.control[0]
    control.limit = control.bound - control.min_improvement
    assign_eliminated(state)
    for variable in range(control.variable_count):
        values[variable] = state.statuses[variable].preferred_value = state.values[variable]
