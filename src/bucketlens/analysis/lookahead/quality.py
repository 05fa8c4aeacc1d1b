"""Compare two searches on their best solutions over time, proved or not."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bucketlens.analysis.lookahead.cases import Case, group_cases, select_cases
from bucketlens.analysis.lookahead.spread import Spread, compute_interval
from bucketlens.runtime.arrays import Floats
from bucketlens.search.options import SearchOptions

# Fractions of the baseline's time, so that easy and hard cases have the same weight.
TIME_FRACTIONS = np.geomspace(0.01, 1, 17)
FIRST_TENTH = slice(9)


class QualityComparison(NamedTuple):
    ahead_count: int
    behind_count: int
    case_count: int
    verdict: str  # "better" or "worse" if the lead is beyond chance and every seed agrees

    @property
    def net_lead(self) -> float:
        return (self.ahead_count - self.behind_count) / max(self.case_count, 1)


def compare_quality(
    cases: Sequence[Case],
    variant: SearchOptions,
    baseline: SearchOptions,
    times: slice = slice(None),
) -> QualityComparison:
    """A case is ahead if `variant` leads at more of `TIME_FRACTIONS[times]` than it trails."""
    cases = select_cases(cases, variant, baseline)
    signs = {c: int(np.sign(_compute_leads(c, variant, baseline)[times].sum())) for c in cases}
    by_seed = {int(np.sign(sum(signs[c] for c in group))) for group in group_cases(cases, "seed")}
    ahead, behind = (list(signs.values()).count(sign) for sign in (1, -1))
    verdict = "not clearly different"
    if (ahead - behind) ** 2 > 4 * (ahead + behind) and len(by_seed) == 1:  # a sign test, at 95%
        verdict = "better" if ahead > behind else "worse"
    return QualityComparison(ahead, behind, len(cases), verdict)


class AnytimeComparison(NamedTuple):
    final_counts: tuple[int, int, int]  # cases with a better, equal and worse final solution
    net_lead: Spread | None  # the mean over `TIME_FRACTIONS`
    gap_closed: Spread | None  # the final gain, over the baseline's distance from the MBE bound

    @property
    def verdict(self) -> str:
        _, low, high = self.net_lead or (0, 0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "not clearly different"


def compare_anytime(
    cases: Sequence[Case], variant: SearchOptions, baseline: SearchOptions
) -> AnytimeComparison:
    """Compare on `cases` that have no proof, with confidence intervals over seeds."""
    leads = {case: _compute_leads(case, variant, baseline) for case in cases}
    final_leads, shares = [], {}
    for case in cases:
        costs = [_get_best_costs(case, v, np.array([math.inf])) for v in (variant, baseline)]
        final_leads.append(_compare_costs(*costs).item())
        cost, baseline_cost = (own.item() for own in costs)
        bound = case.run["upper_bound" if case.run["maximise"] else "lower_bound"]
        if bound is not None and max(cost, baseline_cost) < math.inf:
            gap = baseline_cost - (-bound if case.run["maximise"] else bound)
            shares[case] = (baseline_cost - cost) / gap if gap > 0 else 0.0
    return AnytimeComparison(
        (final_leads.count(1), final_leads.count(0), final_leads.count(-1)),
        compute_interval({case: own.mean() for case, own in leads.items()}),
        compute_interval(shares),
    )


def tabulate_leads(
    cases: Sequence[Case], variant: SearchOptions, baseline: SearchOptions
) -> pd.DataFrame:
    """At each of `TIME_FRACTIONS`, the net lead in percent of `cases`, and its range over seeds."""
    leads = {case: _compute_leads(case, variant, baseline) for case in cases}
    groups = [cases, *group_cases(cases, "seed")]
    curves = np.array([100 * np.mean([leads[case] for case in group], 0) for group in groups])
    columns = {"net_lead": curves[0], "lowest_seed": curves.min(0), "highest_seed": curves.max(0)}
    return pd.DataFrame({"share_of_time": TIME_FRACTIONS} | columns)


def _compute_leads(case: Case, variant: SearchOptions, baseline: SearchOptions) -> Floats:
    """At each time: 1 if `variant` has the better solution, -1 if the worse, and otherwise 0."""
    times = TIME_FRACTIONS * case.results[baseline]["search_seconds"]
    return _compare_costs(*(_get_best_costs(case, v, times) for v in (variant, baseline)))


def _compare_costs(costs: Floats, baseline_costs: Floats) -> Floats:
    is_equal = np.isclose(costs, baseline_costs, rtol=1e-12, atol=1e-9)
    return np.where(is_equal, 0.0, np.where(costs < baseline_costs, 1.0, -1.0))


def _get_best_costs(case: Case, variant: SearchOptions, times: Floats) -> Floats:
    """The best cost up to each of `times`, minimised; infinite before the first solution."""
    seconds, costs = (case.traces[variant][name].to_numpy(float) for name in ("seconds", "cost"))
    costs = np.where(np.isnan(costs), math.inf, -costs if case.run["maximise"] else costs)
    best: Floats = np.append(math.inf, costs)[np.searchsorted(seconds, times, "right")]
    return best
