"""One row of statistics for each run."""

import numpy as np
import pandas as pd

from bucketlens.analysis.bucket_tree import BucketTree, ErrorKind
from bucketlens.analysis.clusters import locate_errors, tabulate_clusters, tabulate_depths
from bucketlens.analysis.correlations import correlate_errors
from bucketlens.analysis.tables import to_rows


def analyze_run(
    buckets: pd.DataFrame, ibound: int, error: ErrorKind, significance: float
) -> dict[str, pd.DataFrame]:
    """Return one run's rows of `runs`, `correlations`, `clusters` and `depths`."""
    tree, correlations = BucketTree(buckets), correlate_errors(buckets)
    counts = locate_errors(tree, error, significance)
    with_error = buckets[buckets["absolute_mean"] > 0]
    peak_ratios = with_error["absolute_max"] / with_error["absolute_mean"]
    first_depth = counts["first_partitioned_depth"]
    shares = {
        "white_share": (counts["white"], len(buckets)),
        "grey_share": (counts["grey"], len(buckets)),
        "coloured_share": (counts["coloured"], len(buckets)),
        "grey_of_partitioned": (counts["grey"], counts["grey"] + counts["coloured"]),
        "chained_share": (counts["chained"], counts["coloured"]),
    }
    summary = {
        "buckets": len(buckets),
        **counts,
        **{name: part / total if total else np.nan for name, (part, total) in shares.items()},
        "partition_margin": None if first_depth is None else first_depth - ibound,
        "total_error": with_error["absolute_mean"].sum(),
        "median_peak_ratio": peak_ratios.median(),
        "max_peak_ratio": peak_ratios.max(),
        **{row["pair"]: row["pearson"] for row in to_rows(correlations) if row["over"] == "all"},
    }
    return {
        "runs": pd.DataFrame([summary]),
        "correlations": correlations,
        "clusters": tabulate_clusters(tree, error, significance),
        "depths": tabulate_depths(buckets, error),
    }
