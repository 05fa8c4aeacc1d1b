"""A search's progress as JSON lines, so that a killed run keeps its curve and best solution."""

import json
from collections.abc import Callable
from typing import IO

lazy from bucketlens.search.result import Result


def create_trace_writer(file: IO[str], variant: str) -> Callable[[Result], None]:
    """Return an `on_progress` listener that appends the trace points of `variant` to `file`."""
    written_count, last_cost = 0, None

    def write_points(result: Result) -> None:
        nonlocal written_count, last_cost
        points = [{"variant": variant, **point} for point in result.trace[written_count:]]
        if points and result.cost != last_cost:
            points[-1]["assignment"] = result.assignment
        file.writelines(json.dumps(point) + "\n" for point in points)
        file.flush()
        written_count, last_cost = len(result.trace), result.cost

    return write_points
