"""The published claims, each measured on a study's runs and given a verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from bucketlens.analysis.tables import Row, group_table

TOLERANCE = 0.08  # the papers' orderings are unpublished, so no coefficient repeats to the digit
HOLDS, MIXED, DIFFERS, UNMEASURED = "holds", "depends on the ordering", "differs", "not measured"


def _compute_trend(series: pd.Series) -> float | None:
    """The correlation of `series` with its index, the i-bound."""
    is_defined = len(series) > 2 and series.nunique() > 1
    return float(series.corr(series.index.to_series().astype(float))) if is_defined else None


class Measure(NamedTuple):
    text: str
    column: str  # of the table of runs
    format: str
    aggregate: Callable[[pd.Series], float | None] = fmean  # over i-bounds


MEASURES = {
    "variance against mean, absolute": Measure(
        "Variance vs mean, absolute error", "variance_mean_absolute", ".3f"
    ),
    "variance against mean, relative": Measure(
        "Variance vs mean, relative error", "variance_mean_relative", ".3f"
    ),
    "absolute against relative": Measure("Absolute vs relative mean", "absolute_relative", ".3f"),
    "mean against maximum": Measure("Maximum vs mean, absolute error", "max_mean_absolute", ".3f"),
    "trend": Measure(
        "Correlation of (absolute vs relative) with i", "absolute_relative", ".2f", _compute_trend
    ),
    "median peak": Measure("Maximum ÷ mean, median bucket", "median_peak_ratio", ".1f"),
    "largest peak": Measure("Maximum ÷ mean, largest", "max_peak_ratio", ",.0f"),
    "partition depth": Measure(
        "First partitioned depth − i, least", "partition_margin", ".0f", min
    ),
    "width": Measure("Induced width", "induced_width", ".0f"),
    "grey": Measure("Partitioned buckets with no error", "grey_of_partitioned", ".0%"),
    "chains": Measure("Errors with one in a parent or child", "chained_share", ".0%"),
    "leaves": Measure("Partitioned leaf buckets", "partitioned_leaves", ".0f"),
    "clusters": Measure("Groups of significant error", "clusters", ".0f"),
    "longest path": Measure("Longest path of significant error", "longest_path", ".0f"),
}


@dataclass(frozen=True)
class ClaimComparison:
    instance: str
    measure: Measure
    ibound: int | None  # if the claim is about one
    published: str
    is_coefficient: bool  # the published value is a coefficient, not words or a count
    accepted_range: tuple[float, float]
    values: dict[int, float]  # by ordering seed
    missing_ibounds: list[int]  # published ones that some ordering lacks

    @property
    def claim(self) -> str:
        return self.measure.text + (f", at i = {self.ibound}" if self.ibound else "")

    @property
    def mean(self) -> float | None:
        return fmean(self.values.values()) if self.values else None

    @property
    def agreement_count(self) -> int:
        low, high = self.accepted_range
        return sum(low <= value <= high for value in self.values.values())

    @property
    def verdict(self) -> str:
        if not self.values:
            return UNMEASURED
        count = self.agreement_count
        return HOLDS if count == len(self.values) else MIXED if count else DIFFERS


def compare_claims(runs: pd.DataFrame, published: Row) -> list[ClaimComparison]:
    """Measure each claim of `published` (see published.toml) about an instance in `runs`."""
    return [
        _compare_claim(name, claim, facts["ibounds"], runs[runs["instance"] == name])
        for name, facts in published["instances"].items()
        if (runs["instance"] == name).any()
        for claim in facts["claims"] + published["every"]
    ]


def _compare_claim(
    instance: str, claim: dict[str, Any], ibounds: list[int], runs: pd.DataFrame
) -> ClaimComparison:
    measure, ibound = MEASURES[claim["measure"]], claim.get("at")
    expected_ibounds = {ibound} if ibound else set(ibounds)
    values, missing = {}, set()
    for (seed,), rows in group_table(runs[["seed", "ibound", measure.column]], ["seed"]).items():
        missing |= expected_ibounds - set(rows["ibound"])
        series = rows.set_index("ibound")[measure.column]
        series = series[series.index.isin(expected_ibounds)].dropna().astype(float)
        if len(series) and (value := measure.aggregate(series)) is not None:
            values[seed] = value
    if coefficient := claim.get("coefficient"):
        text, accepted = f"{coefficient:.4f}", (coefficient - TOLERANCE, coefficient + TOLERANCE)
    else:
        text, accepted = claim["published"], tuple(claim["accept"])
    return ClaimComparison(
        instance, measure, ibound, text, bool(coefficient), accepted, values, sorted(missing)
    )
