"""What makes up each run's gap, and how long a proof is predicted to take."""

import pandas as pd

from bucketlens.analysis.tables import Row, to_rows
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Heading, Table
from bucketlens.report.inputs import InstanceInputs
from bucketlens.report.text import COST_FORMAT, format_count
from bucketlens.runtime.text import format_duration

_MAX_LISTED_BUCKETS = 8


def build_gap_section(
    inputs: InstanceInputs, buckets: dict[int, pd.DataFrame], writer: AssetWriter
) -> list[Block]:
    """Nothing unless the study explained this instance."""
    runs, unit = inputs.main_runs, inputs.info.get_unit()
    if all(run["solution_cost"] is None and run["estimated_nodes"] is None for run in runs):
        return []
    side = "upper" if inputs.info.maximise else "lower"
    rows = [
        {
            "ibound": run["ibound"],
            "i": run["ibound"],
            "Bound": run[f"{side}_bound"],
            f"Error ({unit})": run["gap_error"],
            f"Regret ({unit})": run["gap_regret"],
            "Build time (s)": run["build_seconds"],
            "Predicted nodes": run["estimated_nodes"] and float(round(run["estimated_nodes"])),
            "Predicted search": _format_prediction(run),
            "Recommended": run["recommended"],
        }
        for run in runs
    ]
    caption = (
        "The gap from the bound to that solution's cost is the sum of its errors and regrets. "
        "The prediction is for AOBB without look-ahead, with its range. The recommended run has "
        "the least build and search time of all this instance's heuristics."
    )
    formats = {"Bound": COST_FORMAT, "Predicted nodes": ".1e"}
    ibound = inputs.featured_ibound
    table = write_gap_table(buckets[ibound], unit, inputs.create_writer(ibound))
    return [
        Heading("What causes the gap"),
        *filter(None, [table]),
        writer.write_table("gaps", caption, rows, formats),
    ]


def _format_prediction(run: Row) -> str | None:
    if run["estimated_seconds"] is None:
        return None
    middle, low, high = (format_duration(run[f"{k}_seconds"]) for k in ("estimated", "min", "max"))
    return "under 0.01 s" if run["max_seconds"] < 0.01 else f"{middle} ({low} to {high})"


def write_gap_table(buckets: pd.DataFrame, unit: str, writer: AssetWriter) -> Table | None:
    """The buckets with a share of the gap, if any has one."""
    parts = buckets["gap_error"] + buckets["gap_regret"]
    ranked = buckets.assign(share=parts / (parts.sum() or 1))[parts > 0]
    rows = [
        {
            "Variable": row["name"],
            "Depth": row["depth"],
            f"Error ({unit})": row["gap_error"],
            f"Regret ({unit})": row["gap_regret"],
            "Share of the gap": row["share"],
            f"Mean error in all contexts ({unit})": row["absolute_mean"],
        }
        for row in to_rows(ranked.sort_values("share", ascending=False, kind="stable"))
    ]
    if not rows:
        return None
    caption = (
        f"At i = {writer.keys['ibound']}, the gap to the solver's best solution comes from "
        f"{format_count(len(rows), 'bucket')}, listed by share. Error is a bucket's error at that "
        "solution, and regret is how much worse the heuristic rates its value than the best one."
    )
    formats = {"Share of the gap": ".1%"}
    return writer.write_table("gap", caption, rows, formats, _MAX_LISTED_BUCKETS)
