"""A sequential reader of a file's numbers, whose errors include the line number."""

import re

import numpy as np

from bucketlens.exceptions import InputError, LimitError
from bucketlens.formats.scanner import (
    LOGARITHMS,
    OFFSETS,
    VALUES,
    compact_lists,
    estimate_max_count,
    scan_numbers,
)
from bucketlens.formats.source import Source, quote_text, require_memory
from bucketlens.runtime.arrays import Floats, Ints

_SPARSE = re.compile(r"sparse|^\(.*:", re.IGNORECASE)


class NumberReader:
    """The numbers of `source` from offset `begin` to the first non-numeric token.

    Comments are skipped. `position` is the index in `values` of the next number, and `end_offset`
    is the byte offset at which scanning stopped. A `description` names the expected item in errors.
    """

    def __init__(self, source: Source, begin: int = 0) -> None:
        self.source = source
        self.position = 0
        self._begin = begin
        self._bytes = np.frombuffer(source.text, np.uint8)
        capacity = estimate_max_count(self._bytes[begin:])
        require_memory(source.path, 8 * capacity)
        values = np.empty(capacity)
        count, self.end_offset, self.has_extreme_values = scan_numbers(
            self._bytes, begin, values, VALUES
        )
        self.values: Floats = values[:count]

    @property
    def remaining_count(self) -> int:
        return len(self.values) - self.position

    def read_count(self, description: str, limit: int | None = None) -> int:
        """Read a non-negative integer. Raise `LimitError` if it exceeds `limit`."""
        if (
            not self.remaining_count
            or (value := float(self.values[self.position])) < 0
            or not value.is_integer()
        ):
            raise self.make_unexpected_error(self.position, description)
        if limit is not None and value > limit:
            cause = (
                f"{description}, {self.format_token(self.position)}, exceeds the limit of {limit:,}"
            )
            raise self.make_error(self.position, cause, LimitError)
        self.position += 1
        return int(value)

    def read_integers(self, count: int, description: str) -> Floats:
        """Read `count` numbers, which must be integers."""
        values = self.values[self.position : self.position + count]
        for k in np.flatnonzero(values != np.floor(values))[:1]:
            raise self.make_unexpected_error(self.position + k, description)
        if len(values) < count:
            raise self.make_unexpected_error(len(self.values), description)
        self.position += count
        return values

    def read_remaining_integers(self, description: str) -> Floats:
        """Read all remaining numbers, which must be integers and end the file."""
        values = self.read_integers(self.remaining_count, description)
        if self.end_offset < len(self.source.text):
            raise self.make_unexpected_error(self.position, description)
        return values

    def read_lists(self, count: int) -> tuple[Ints, Floats]:
        """Read up to `count` length-prefixed lists. Return their start offsets and items."""
        start = np.zeros(min(count, self.remaining_count) + 1, np.int64)
        list_count = compact_lists(self.values[self.position :], start)
        items = self.values[self.position : self.position + start[list_count]]
        self.position += list_count + len(items)
        return start[: list_count + 1], items

    def check_end(self, last_item: str) -> None:
        """Raise `InputError` if any token remains. `last_item` describes the last item read."""
        if self.remaining_count or self.end_offset < len(self.source.text):
            raise self.make_unexpected_error(
                self.position, f"the end of the file after {last_item}"
            )

    def compute_logarithms(self) -> Floats:
        """Return the logarithm of each number, including those outside the float64 range."""
        return self._scan_again(len(self.values), LOGARITHMS)[0]

    def compute_offsets(self) -> Ints:
        return self._scan_again(len(self.values), OFFSETS)[0].astype(np.int64)

    def find_offset(self, index: int) -> int:
        if index >= len(self.values):
            return self.end_offset
        return int(self._scan_again(index + 1, OFFSETS)[0][-1])

    def find_consumed_offset(self) -> int:
        """Return the byte offset of the end of the last number read."""
        return self._scan_again(self.position, OFFSETS)[1]

    def format_token(self, index: int) -> str:
        return quote_text(self.source.get_token(self.find_offset(index)))[1:-1]

    def make_error(
        self, index: int, cause: str, error_type: type[InputError] = InputError
    ) -> InputError:
        return self.source.make_error(self.find_offset(index), cause, error_type)

    def make_unexpected_error(self, index: int, expected: str) -> InputError:
        return make_unexpected_token_error(self.source, self.find_offset(index), expected)

    def _scan_again(self, count: int, mode: int) -> tuple[Floats, int]:
        # Offsets and logarithms are rarely needed, so they are recomputed instead of stored.
        output = np.empty(count)
        return output, scan_numbers(self._bytes, self._begin, output, mode)[1]


def find_first_token(source: Source, begin: int = 0) -> int:
    """Return the offset of the first token of `source` from `begin`, skipping comments."""
    output = np.empty(1)
    count, end, _ = scan_numbers(np.frombuffer(source.text, np.uint8), begin, output, OFFSETS)
    return int(output[0]) if count else end


def make_unexpected_token_error(source: Source, offset: int, expected: str) -> InputError:
    if _SPARSE.search(token := source.get_token(offset)):
        return source.make_error(
            offset, f"the sparse UAI dialect ({quote_text(token)}) is not supported"
        )
    return source.make_unexpected_error(offset, expected)


def locate_list_item(first: int, start: Ints, item: int) -> tuple[int, int]:
    """Return the list index of `item`, and its index among all the numbers.

    `start` is the result of `NumberReader.read_lists`, called at position `first`.
    """
    list_index = int(np.searchsorted(start, item, side="right")) - 1
    return list_index, first + item + list_index + 1
