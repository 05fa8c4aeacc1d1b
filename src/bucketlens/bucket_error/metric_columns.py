"""The columns of plug-in metrics. The report imports this module, so it needs no kernel."""

from collections.abc import Iterable

METRIC_PREFIX = "metric_"


def find_metric_columns(columns: Iterable[str]) -> dict[str, str]:
    """Return the metrics among `columns`, as a mapping from each name to its column."""
    return {c.removeprefix(METRIC_PREFIX): c for c in columns if c.startswith(METRIC_PREFIX)}
