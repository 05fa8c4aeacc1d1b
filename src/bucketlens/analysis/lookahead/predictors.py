"""What bucket errors predict: changes of value order, the errors met, residuals, rising bounds."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bucketlens.analysis.bucket_tree import BucketTree
from bucketlens.analysis.correlations import compute_pearson, compute_spearman
from bucketlens.analysis.lookahead.cases import Case
from bucketlens.analysis.lookahead.spread import Spread
from bucketlens.analysis.tables import group_table
from bucketlens.runtime.arrays import Floats
from bucketlens.search.options import SearchOptions

Measures = dict[str, dict[Case, float | None]]  # by label

MIN_LOOKAHEAD_COUNT = 10  # for a variable's rate of reordering to be meaningful
ESTIMATES = ("errors", "sampled")


class BoundRises(NamedTuple):
    """Counts of cases, on whether best-first's bound rose only from the first significant error."""

    risen: pd.DataFrame  # the cases with both a rise and a significant error
    never_count: int
    flat_count: int  # no rise before that depth
    nearly_flat_count: int  # under a tenth of the rise
    flat_shares: list[float]  # by seed

    @property
    def verdict(self) -> str:
        share = self.flat_count / len(self.risen)
        return "always stays" if share == 1 else "mostly stays" if share > 0.5 else "need not stay"


def correlate_reordering(cases: Sequence[Case], variant: SearchOptions) -> Measures:
    """Rank correlations of error statistics with the rate at which look-ahead reorders values."""
    correlations: Measures = defaultdict(dict)
    for case in cases:
        tree, visits = BucketTree(case.buckets), BucketTree(case.visits[variant])
        is_frequent = visits["looked"] >= MIN_LOOKAHEAD_COUNT
        rate = visits["reordered"][is_frequent] / visits["looked"][is_frequent]
        predictors = {
            f"{name} {error}": tree[f"{error}_{name}"]
            for error in ("absolute", "relative")
            for name in ("variance", "mean")
        }
        predictors["share infinite"] = tree["infinite_entries"] / np.maximum(tree["entries"], 1)
        for label, values in predictors.items():
            sums = _sum_descendants(tree, values, int(variant.lookahead))
            correlations[label][case] = compute_spearman(sums[is_frequent], rate)
    return correlations


def is_clearly_greater(first: Spread, second: Spread | None) -> bool:
    return second is None or first.low > second.high


def join_visits(case: Case, variant: SearchOptions) -> pd.DataFrame:
    """The partitioned buckets of `case`, and the visits of `variant` in columns that end `_met`."""
    assert case.buckets is not None
    visits = case.visits[variant].set_index("variable").add_suffix("_met")
    return case.buckets[case.buckets["mini_buckets"] > 1].join(visits, on="variable")


def compare_visits(cases: Sequence[Case], variant: SearchOptions) -> tuple[Measures, Measures]:
    """The errors met over those of all assignments, and rank correlations with the mean error."""
    ratios: Measures = defaultdict(dict)
    ranks: Measures = defaultdict(dict)
    for case in cases:
        buckets = join_visits(case, variant)
        met = buckets[buckets["absolute_count_met"] > 0]
        for error in ("absolute", "relative"):
            # The same weights on both sides, so that only the choice of assignments differs.
            means = met[[f"{error}_mean_met", f"{error}_mean"]]
            visited, uniform = (met[f"{error}_count_met"] @ means).tolist()
            ratios[f"{error} error"][case] = visited / uniform if uniform else None
        ranks["mean error met"][case] = compute_spearman(
            met["absolute_mean"], met["absolute_mean_met"]
        )
        ranks["number of visits"][case] = compute_spearman(
            buckets["absolute_mean"], buckets["count_met"]
        )
    return ratios, ranks


def classify_visit_ratio(ratio: Spread) -> str:
    return "favours" if ratio.low > 1 else "avoids" if ratio.high < 1 else "does not clearly favour"


def compare_residuals(cases: Sequence[Case]) -> tuple[Measures, Measures, Measures]:
    """Each estimate against the real residual: Spearman, Pearson, and the ratio of their sums."""
    ranks: Measures = defaultdict(dict)
    linear: Measures = defaultdict(dict)
    sizes: Measures = defaultdict(dict)
    for case in (case for case in cases if case.residuals is not None):
        for (depth,), rows in sorted(group_table(case.residuals, ["depth"]).items()):
            # Variables with no error below them agree on zero, which would inflate correlations.
            rows = rows[(rows[["real", *ESTIMATES]] > 0).any(axis=1)]
            for estimate in ESTIMATES:
                label, x, y = f"depth {depth}, {estimate}", rows[estimate], rows["real"]
                ranks[label][case] = compute_spearman(x, y)
                linear[label][case] = compute_pearson(x, y)
                sizes[label][case] = float(x.sum() / y.sum()) if y.any() else None
    return ranks, linear, sizes


def tabulate_rises(cases: Sequence[Case], variant: SearchOptions) -> pd.DataFrame:
    columns = ("first_rise_depth", "tenth_rise_depth", "first_rise_nodes", "status", "nodes")
    return pd.DataFrame(
        {**case.key, "first_significant_depth": case.run["first_significant_depth"]}
        | {name: case.results[variant][name] for name in (*columns, "search_seconds")}
        for case in cases
    )


def count_rises(rises: pd.DataFrame) -> BoundRises:
    risen = rises.dropna(subset=["first_significant_depth", "first_rise_depth"])
    is_flat, is_nearly_flat = (
        risen[name] >= risen["first_significant_depth"]
        for name in ("first_rise_depth", "tenth_rise_depth")
    )
    never_count = int(rises["first_rise_depth"].isna().sum())
    shares = is_flat.groupby(risen["seed"]).mean().tolist()
    return BoundRises(risen, never_count, int(is_flat.sum()), int(is_nearly_flat.sum()), shares)


def _sum_descendants(tree: BucketTree, values: Floats, depth: int) -> Floats:
    """Each node's sum of `values` over its descendants within `depth`."""
    total = np.zeros(len(tree))
    for _ in range(min(depth, tree.depth.max() + 1)):
        total = np.bincount(tree.parent[1:], (values + total)[1:], len(tree)).astype(float)
    return total
