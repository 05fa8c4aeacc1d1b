"""The rows that one search, or one measurement of residuals, adds to the tables."""

from collections.abc import Mapping
from dataclasses import asdict, fields

import pandas as pd

from bucketlens.analysis.tables import Row
from bucketlens.bucket_error.columns import VISIT_COUNTS, tabulate_nodes
from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.search.options import SearchOptions
from bucketlens.search.result import Result

_RESULT_FIELDS = ("status", "cost", "lower_bound", "upper_bound", "log10_probability", "nodes")
_COUNTERS = ("rows", "lookahead_rows", "reused", "hits")
_MILESTONES = ("first_rise_depth", "first_rise_nodes", "tenth_rise_depth")
_TIMES = ("search_seconds", "total_seconds", "error_seconds", "sampling_seconds", "best_seconds")
SEARCH_COLUMNS = (
    *_RESULT_FIELDS,
    *_TIMES,
    "maximise",
    *_COUNTERS,
    *_MILESTONES,
    *(option.name for option in fields(SearchOptions)),
)


def summarize_search(
    result: Result, options: SearchOptions | str, build_seconds: float = 0, error_seconds: float = 0
) -> Row:
    """Return the `SEARCH_COLUMNS` of `result`. `options` is a name for `auto` and `toulbar2`.

    `error_seconds` is the time of BEE, which counts only if `options` need its errors.
    """
    error_seconds *= not isinstance(options, str) and options.needs_errors
    best = (p["seconds"] for p in result.trace if p["cost"] == result.cost is not None)
    return {
        **{name: getattr(result, name) for name in _RESULT_FIELDS},
        "search_seconds": result.seconds["total"],
        "total_seconds": build_seconds + error_seconds + result.seconds["total"],
        "error_seconds": error_seconds,
        "sampling_seconds": result.seconds["errors"],
        "best_seconds": next(best, None),
        "maximise": "upper_bound" in result.trace[-1],
        **{name: result.counters.get(name, 0) for name in _COUNTERS},
        **{name: result.counters.get(name) for name in _MILESTONES},
        **_describe_options(options),
    }


def _describe_options(options: SearchOptions | str) -> Row:
    if isinstance(options, str):
        return {"algorithm": options}
    return asdict(options) | {"lookahead": str(options.lookahead)}  # a depth or "adaptive"


def tabulate_visits(result: Result) -> pd.DataFrame:
    table = pd.DataFrame(tabulate_nodes(result.visits, VISIT_COUNTS, None))
    return table.drop(columns=["name", "domain_size"]).sort_values("variable")


def tabulate_residuals(
    residuals: Mapping[int, Mapping[str, Floats]], variables: Ints
) -> pd.DataFrame:
    """`residuals` has arrays by node, and `variables` the variable of each node."""
    return pd.concat(
        pd.DataFrame({"variable": variables, "depth": depth, **arrays})[1:]
        for depth, arrays in residuals.items()
    )
