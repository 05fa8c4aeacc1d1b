"""The subproblem cache, which the threads of a search read and write without locks.

An entry's key is stored mixed with its other words, so one that two threads tore matches no key.
"""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketlens.runtime.jit import compile_inline, compile_kernel

# `value` is a lower bound. It is exact for the search that owns the entry, if there is a cell.
ENTRY = np.dtype([("mixed_key", "i8"), ("key_high", "i8"), ("value", "f8"), ("details", "i8")])
# From the lowest bit, `details` are the cell of the solution or 0, the owner, and the work.
_OWNER_SHIFT, _WORK_SHIFT, _MAX_WORK = 30, 41, (1 << 22) - 1
_CELL_MASK = (1 << _OWNER_SHIFT) - 1


class Cache:
    """Short searches are the common case, so `entries` starts small and grows fourfold."""

    def __init__(self, max_bytes: float) -> None:
        self._max_size = int(np.clip(max_bytes // ENTRY.itemsize, 2, 2**30))
        self._size_shift = max(0, (self._max_size.bit_length() - 12) & -2)
        self._entry_count = self.search_count = 0
        self.entries = self._allocate()
        self.lock = threading.Lock()  # held to replace `entries`, or to renumber their cells

    def count_entries(self, count: int) -> None:
        """Note `count` new entries, and grow if half are occupied. The caller holds `lock`."""
        self._entry_count += count
        if self._size_shift and 2 * self._entry_count > len(self.entries):
            self._size_shift -= 2
            move_entries(self.entries, entries := self._allocate())
            self.entries = entries

    def _allocate(self) -> NDArray[Any]:
        return allocate_cache(self._max_size >> self._size_shift & -2)


def allocate_cache(cache_size: int) -> NDArray[Any]:
    """Allocate `cache_size` empty entries, aligned so that each pair shares a CPU cache line."""
    raw = np.zeros(cache_size * ENTRY.itemsize + 64, np.uint8)
    padding = -raw.ctypes.data % 64
    return raw[padding : padding + cache_size * ENTRY.itemsize].view(ENTRY)


@compile_inline
def compute_slot_index(key_low: int, key_high: int, cache_size: int) -> int:
    """Return the first of the two slots that may hold the key."""
    mixed = np.uint64(key_low) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(key_high)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return (np.int64(mixed >> np.uint64(33)) * cache_size >> 31) & -2  # type: ignore[return-value]


@compile_inline
def mix_key(key_low: int, key_high: int, value: float, details: int) -> int:
    """Return `key_low` mixed with the other words. Mixing twice restores it."""
    bits = int(np.float64(value).view(np.int64))
    mixed = (bits ^ (bits >> 32)) * 0x1E3779B97F4A7C15 + details * 0x3F58476D1CE4E5B9
    return key_low ^ (mixed + key_high * 0x14D049BB133111EB)


@compile_inline
def find_entry(
    cache: NDArray[Any], slot: int, key_low: int, key_high: int
) -> tuple[int, float, int]:
    """Return the slot, value and details of the key in `slot` or the next; or -1, -inf and 0."""
    for index in range(slot, slot + 2):
        value, details = cache[index].value, cache[index].details
        if (cache[index].key_high == key_high) & (
            cache[index].mixed_key == mix_key(key_low, key_high, value, details)
        ):
            return index, value, details
    return -1, -math.inf, 0


@compile_inline
def get_own_cell(details: int, owner: int) -> int:
    """Return the cell in `details` if `owner` stored them, or else 0."""
    is_own = (details & ((1 << _WORK_SHIFT) - 1)) >> _OWNER_SHIFT == owner
    return details & _CELL_MASK if is_own else 0


@compile_inline
def pack_details(cell: int, owner: int, work: int) -> int:
    return cell | owner << _OWNER_SHIFT | min(work, _MAX_WORK) << _WORK_SHIFT


@compile_inline
def store_entry(
    cache: NDArray[Any], cache_size: int, key_low: int, key_high: int, value: float, details: int
) -> bool:
    """Store an entry over the same key, adding its work, or else over the slot with less work.

    Returns whether the slot was empty.
    """
    first_slot = compute_slot_index(key_low, key_high, cache_size)
    slot, _, old_details = find_entry(cache, first_slot, key_low, key_high)
    if slot < 0:
        slot = first_slot + (cache[first_slot + 1].details < cache[first_slot].details)
    details += min(old_details >> _WORK_SHIFT, _MAX_WORK - (details >> _WORK_SHIFT)) << _WORK_SHIFT
    entry = cache[slot]
    was_empty = entry.key_high == 0
    entry.mixed_key = mix_key(key_low, key_high, value, details)
    entry.key_high, entry.value, entry.details = key_high, value, details
    return bool(was_empty)


@compile_kernel
def move_entries(source: NDArray[Any], destination: NDArray[Any]) -> None:
    """Rehash every entry of `source` into `destination`."""
    for k in range(len(source)):
        key_high, value, details = source[k].key_high, source[k].value, source[k].details
        if key_high:
            key_low = mix_key(source[k].mixed_key, key_high, value, details)
            store_entry(destination, len(destination), key_low, key_high, value, details)
