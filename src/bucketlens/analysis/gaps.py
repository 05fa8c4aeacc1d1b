"""The columns that a run's explanation and estimate add to the tables, and the recommendation."""

import numpy as np
import pandas as pd

from bucketlens.analysis.tables import Row
from bucketlens.search.options import MAX_PROOF_SECONDS

EFFORT_COLUMNS = tuple(
    f"{kind}_{unit}" for unit in ("nodes", "seconds") for kind in ("estimated", "min", "max")
)


def add_gap_columns(tables: dict[str, pd.DataFrame], record: Row) -> None:
    """Add `record`, from `explain_runs`, to one run's `tables`. What it lacks is missing there."""
    buckets, runs = tables["buckets"], tables["runs"]
    runs["solution_status"] = record.get("status")
    for name in ("cost", "bound"):
        runs[f"solution_{name}"] = np.array([record.get(name)], float)
    for name in ("error", "regret"):
        buckets[f"gap_{name}"] = record[name][buckets["node"]] if name in record else np.nan
        runs[f"gap_{name}"] = record[name].sum() if name in record else np.nan
    for name in EFFORT_COLUMNS:
        runs[name] = np.array([record.get("effort", {}).get(name)], float)


def mark_recommended(runs: pd.DataFrame) -> pd.DataFrame:
    """Mark each instance's run with the least predicted total time, if a proof is within reach."""
    if runs.empty:
        return runs
    seconds = runs["build_seconds"] + runs["estimated_seconds"]
    best = seconds[seconds <= MAX_PROOF_SECONDS].groupby(runs["instance"]).idxmin()
    return runs.assign(recommended=runs.index.isin(best))
