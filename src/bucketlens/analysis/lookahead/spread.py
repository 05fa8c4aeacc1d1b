"""A statistic over all cases, with its range over seeds."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

lazy from scipy import stats

from bucketlens.analysis.lookahead.cases import Case, group_cases


class Spread(NamedTuple):
    value: float
    low: float
    high: float


def compute_spread(
    cases: Sequence[Case], measure: Callable[[Sequence[Case]], float]
) -> Spread | None:
    if not cases:
        return None
    by_seed = [measure(group) for group in group_cases(cases, "seed")]
    return Spread(measure(cases), min(by_seed), max(by_seed))


def compute_average(
    cases: Sequence[Case],
    values: Mapping[Case, float | None],
    average: Callable[[list[float]], float] = statistics.median,
) -> Spread | None:
    """The `average` of `values` over those of `cases` for which it is defined."""
    defined = {case: value for case in cases if (value := values.get(case)) is not None}
    return compute_spread(list(defined), lambda group: float(average([defined[c] for c in group])))


def compute_interval(values: Mapping[Case, float]) -> Spread | None:
    """The mean over seeds of each seed's mean, with its 95% confidence interval (Student's t)."""
    means = [statistics.fmean(values[c] for c in group) for group in group_cases(values, "seed")]
    if not means:
        return None
    mean, radius = statistics.fmean(means), math.inf
    if len(means) > 1:
        radius = float(stats.t.ppf(0.975, len(means) - 1) * stats.sem(means))
    return Spread(mean, mean - radius, mean + radius)


def classify_correlation(correlation: Spread) -> str:
    value = correlation.value
    return "well" if value >= 0.7 else "only in part" if value >= 0.3 else "poorly"
