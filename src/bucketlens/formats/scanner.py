"""Kernels that parse text into numbers and split numbers into lists."""

import math

import numpy as np
from numpy.typing import NDArray

from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.runtime.jit import compile_helper, compile_inline, compile_kernel

Bytes = NDArray[np.uint8]

VALUES, LOGARITHMS, OFFSETS = range(3)  # the modes of `scan_numbers`

_POWERS_OF_TEN = np.array([float(f"1e{k}") for k in range(309)])
_SPACE, _HASH, _STAR, _PLUS, _MINUS, _POINT, _SLASH, _ZERO, _C, _E = b" #*+-./0ce"
_LOWERCASE_BIT = 32
_INFINITY = np.array(list(b"infinity"))


@compile_inline
def _get_byte(text: Bytes, offset: int) -> int:
    # An unsigned index avoids the negative-index check.
    return np.int64(text[np.uint64(offset)]) if offset < len(text) else _SPACE  # type: ignore[return-value]


@compile_inline
def _is_space(byte: int) -> bool:
    return (byte == _SPACE) | ((byte >= 9) & (byte <= 13))


@compile_inline
def _is_digit(byte: int) -> bool:
    return bool(np.uint64(byte - _ZERO) < np.uint64(10))


@compile_inline
def _is_single_byte_token(text: Bytes, offset: int) -> bool:
    return (offset == 0 or _is_space(_get_byte(text, offset - 1))) and _is_space(
        _get_byte(text, offset + 1)
    )


@compile_helper
def _skip_comment(text: Bytes, offset: int) -> int:
    """Return the end of the comment at `offset` in `text`, or `offset` if there is none."""
    first = _get_byte(text, offset)
    if first == _SLASH and _get_byte(text, offset + 1) == _STAR:
        for j in range(offset + 2, len(text) - 1):
            if text[j] == _STAR and text[j + 1] == _SLASH:
                return j + 2
    elif first == _HASH or (first | _LOWERCASE_BIT == _C and _is_single_byte_token(text, offset)):
        while offset < len(text) and text[offset] != 10 and text[offset] != 13:
            offset += 1
    return offset


@compile_kernel
def estimate_max_count(text: Bytes) -> int:
    """Return an upper bound on the numbers in `text`: each follows a space or a comment."""
    count = 1
    for offset in range(len(text)):
        count += (text[offset] <= _SPACE) | (text[offset] == _SLASH)
    return count


@compile_kernel
def scan_numbers(text: Bytes, offset: int, output: Floats, mode: int) -> tuple[int, int, bool]:
    """Parse `text` from `offset` into `output`, until it is full or a token is not a number.

    `mode` is `VALUES`, `LOGARITHMS` or `OFFSETS`. Returns the number count, the offset reached, and
    whether a value may be outside the float64 range. A decimal of up to 15 digits within 1e±22 is
    correctly rounded; others are within 2 ulp.
    """
    count, has_extreme_values = 0, False
    while offset < len(text) and count < len(output):
        byte = _get_byte(text, offset)
        if _is_space(byte):
            offset += 1
            continue
        begin, is_negative = offset, byte == _MINUS
        if is_negative or byte == _PLUS:
            offset += 1
        mantissa, exponent, fraction_start, first = 0, 0, 0, offset
        while True:
            byte = _get_byte(text, offset)
            if _is_digit(byte):
                if mantissa < 10**17:
                    mantissa = mantissa * 10 + (byte - _ZERO)
                else:
                    exponent += 1
            elif byte == _POINT and fraction_start == 0:
                fraction_start = offset + 1
            else:
                break
            offset += 1
        while mantissa > 1 << 53 and mantissa % 10 == 0:  # so that `%f` keeps an integer exact
            mantissa, exponent = mantissa // 10, exponent + 1
        value = float(mantissa)
        if offset - first > (fraction_start > 0):
            if fraction_start:
                exponent -= offset - fraction_start
            if byte | _LOWERCASE_BIT == _E:
                sign = _get_byte(text, offset + 1)
                offset += 2 if sign == _MINUS or sign == _PLUS else 1  # noqa: SIM109
                if not _is_digit(_get_byte(text, offset)):
                    return count, begin, has_extreme_values
                power = 0
                while _is_digit(_get_byte(text, offset)):
                    power = min(power * 10 + _get_byte(text, offset) - _ZERO, 10**15)
                    offset += 1
                exponent += -power if sign == _MINUS else power
        else:
            offset = _skip_comment(text, begin)
            if offset > begin:
                continue
            offset = first
            while (
                offset - first < 8
                and _get_byte(text, offset) | _LOWERCASE_BIT == _INFINITY[offset - first]
            ):
                offset += 1
            if offset - first != 3 and offset - first != 8:
                return count, begin, has_extreme_values
            value = math.inf
        if not _is_space(_get_byte(text, offset)) and _skip_comment(text, offset) == offset:
            return count, begin, has_extreme_values

        if is_negative:
            value = -value
        if mode == OFFSETS:
            value = begin
        elif mode == LOGARITHMS:
            value = math.log(value) + exponent * math.log(10.0)
        elif -300 <= exponent <= 0:
            value /= _POWERS_OF_TEN[np.uint64(-exponent)]
        elif 0 < exponent <= 308:
            value *= _POWERS_OF_TEN[np.uint64(exponent)]
            has_extreme_values |= exponent > 280
        elif mantissa:
            has_extreme_values = True
            value *= 10.0 ** float(exponent // 2)
            value *= 10.0 ** float(exponent - exponent // 2)
        output[np.uint64(count)] = value
        count += 1
    return count, offset, has_extreme_values


@compile_kernel
def compact_lists(numbers: Floats, start: Ints) -> int:
    """Remove the length prefixes of the lists in `numbers`, in place, and fill `start`.

    Returns the number of complete lists. The next list has an invalid length or is truncated.
    """
    end = 0
    for list_index in range(len(start) - 1):
        index = end + list_index
        if index >= len(numbers) or not 0 <= numbers[index] < len(numbers) - index:
            return list_index
        length = int(numbers[index])
        if length != numbers[index]:
            return list_index
        for k in range(end, end + length):
            numbers[np.uint64(k)] = numbers[np.uint64(k + list_index + 1)]
        end += length
        start[list_index + 1] = end
    return len(start) - 1
