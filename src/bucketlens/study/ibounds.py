"""Choose the i-bounds at which an instance is evaluated and searched."""

from typing import Any

from bucketlens.study.sources import Source

_MAX_AUTO_BYTES = 256 << 20
_MAX_AUTO_WORK = 2e9


def find_ibounds(by_pattern: dict[str, list[int]], source: Source) -> list[int] | None:
    """The i-bounds under the name of `source`, or its first matching pattern; None for `auto`."""
    first = next((value for pattern, value in by_pattern.items() if source.match(pattern)), None)
    return by_pattern.get(source.name, first)


def choose_ibounds(partition_sizes: list[dict[str, Any]], memory_limit: int) -> list[int]:
    """Up to five evenly spaced i-bounds that partition some bucket and have small tables."""
    max_bytes = min(_MAX_AUTO_BYTES, memory_limit // 8)
    candidates = [
        ibound
        for ibound, size in enumerate(partition_sizes, 1)
        if size["partitioned"] and size["bytes"] <= max_bytes and size["work"] <= _MAX_AUTO_WORK
    ]
    return sample_evenly(candidates[1:] if len(candidates) > 5 else candidates, 5) or [1]


def sample_evenly(values: list[int], count: int) -> list[int]:
    if len(values) <= count:
        return values
    return [values[round(k * (len(values) - 1) / (count - 1))] for k in range(count)]
