"""Sets of variables that wait for propagation, from which the first eliminated is taken first."""

from bucketlens.runtime.jit import compile_inline
from bucketlens.runtime.simd import count_trailing_zeros
from bucketlens.search.edac.state import NONE, QUEUE_COUNT, State

ELIMINABLE = 0  # it has lost a neighbour
UNSUPPORTED = 1  # it may have no value that is fully supported in every table
CHANGED = 2  # its neighbours may have lost a support


# The queues are interleaved. Each is the index of its first word that may be set, then its words.
@compile_inline
def enqueue_variable(state: State, queue: int, variable: int) -> None:
    index = QUEUE_COUNT * ((variable >> 6) + 1) + queue
    state.queues[index] |= 1 << (variable & 63)
    state.queues[queue] = min(state.queues[queue], index)


@compile_inline
def is_queued(state: State, queue: int, variable: int) -> bool:
    return bool(state.queues[QUEUE_COUNT * ((variable >> 6) + 1) + queue] >> (variable & 63) & 1)


@compile_inline
def dequeue_variable(state: State, queue: int) -> int:
    """Remove and return the first variable of `queue`, or return `NONE`."""
    queues, index = state.queues, state.queues[queue]
    end = QUEUE_COUNT * ((state.control[0].variable_count >> 6) + 2)
    while index < end and not queues[index]:
        index += QUEUE_COUNT
    queues[queue] = index
    if index >= end:
        return NONE
    word = queues[index]
    queues[index] = word & (word - 1)
    return int(64 * ((index >> 2) - 1) + count_trailing_zeros(word))


@compile_inline
def clear_queues(state: State) -> None:
    for index in range(QUEUE_COUNT, QUEUE_COUNT * ((state.control[0].variable_count >> 6) + 2)):
        state.queues[index] = 0
    state.control[0].assigned_count = 0
