"""Correlations between the statistics of a run's buckets."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy import stats

# The columns of each pair. The first three are the published ones.
PAIRS = {
    "variance_mean_absolute": ("absolute_variance", "absolute_mean"),
    "variance_mean_relative": ("relative_variance", "relative_mean"),
    "absolute_relative": ("absolute_mean", "relative_mean"),
    "max_mean_absolute": ("absolute_max", "absolute_mean"),
    "max_mean_relative": ("relative_max", "relative_mean"),
}


def compute_pearson(x: ArrayLike, y: ArrayLike) -> float | None:
    """Pearson's coefficient, or None if `x` or `y` has fewer than two distinct values."""
    sides = [np.asarray(side, float) for side in (x, y)]
    if any(side.size < 2 or np.ptp(side) == 0 for side in sides):
        return None
    return float(stats.pearsonr(*(side / np.abs(side).max() for side in sides)).statistic)


def compute_spearman(x: ArrayLike, y: ArrayLike) -> float | None:
    return compute_pearson(stats.rankdata(x), stats.rankdata(y))


def correlate_errors(buckets: pd.DataFrame) -> pd.DataFrame:
    """A row for each of `PAIRS`, over "all" of one run's `buckets` and the "partitioned" ones."""
    subsets = {"all": buckets, "partitioned": buckets[buckets["mini_buckets"] > 1]}
    rows = []
    for pair, columns in PAIRS.items():
        for over, subset in subsets.items():
            x, y = (subset[column].to_numpy() for column in columns)
            rows.append((pair, over, len(x), compute_pearson(x, y), compute_spearman(x, y)))
    table = pd.DataFrame(rows, columns=["pair", "over", "buckets", "pearson", "spearman"])
    return table.astype({"pearson": float, "spearman": float})
