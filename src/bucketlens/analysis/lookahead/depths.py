"""Whether look-ahead pays, and whether the adaptive depth matches the best fixed one."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bucketlens.analysis.lookahead.cases import Case, group_by_benchmark
from bucketlens.analysis.lookahead.proofs import Pairs, compare_proofs, get_effort, is_proved
from bucketlens.analysis.lookahead.spread import Spread, compute_spread
from bucketlens.analysis.tables import Row
from bucketlens.search.options import SearchOptions

ADAPTIVE_TARGET = 1.2


class AdaptiveRatio(NamedTuple):
    """Adaptive's total time over the best fixed depth's. Searches that stopped only bound it."""

    best_depth: str
    low: float
    high: float

    @property
    def verdict(self) -> str:
        if self.high <= ADAPTIVE_TARGET:
            return "met"
        return "missed" if self.low > ADAPTIVE_TARGET else "undecided"


def find_faster_depths(
    cases: Sequence[Case], pairs: Pairs, measure: str
) -> dict[str, list[str]] | None:
    """By benchmark, the `pairs` that are clearly faster in `measure`; None without any proof."""
    verdicts = {
        benchmark: {
            k: compare_proofs(group, *pair).get_verdict(measure) for k, pair in pairs.items()
        }
        for benchmark, group in group_by_benchmark(cases).items()
    }
    if all(verdict == "undecided" for own in verdicts.values() for verdict in own.values()):
        return None
    faster = {b: [name for name in own if own[name] == "faster"] for b, own in verdicts.items()}
    return {benchmark: names for benchmark, names in faster.items() if names}


def compare_adaptive(
    cases: Sequence[Case], adaptive: SearchOptions, fixed: Mapping[str, SearchOptions]
) -> AdaptiveRatio:
    def compute_upper_bound(variant: SearchOptions) -> float:
        is_exact = all(is_proved(case, variant) for case in cases)
        return _sum_seconds(cases, variant) if is_exact else math.inf

    best = min(fixed, key=lambda name: _sum_seconds(cases, fixed[name]))
    low = _sum_seconds(cases, adaptive) / min(map(compute_upper_bound, fixed.values()))
    return AdaptiveRatio(
        best, low, compute_upper_bound(adaptive) / _sum_seconds(cases, fixed[best])
    )


def compute_total_ratio(
    cases: Sequence[Case], variant: SearchOptions, baseline: SearchOptions
) -> Spread | None:
    """The ratio of summed total times, over the `cases` that both searches proved."""
    both = compare_proofs(cases, variant, baseline).both_proved
    return compute_spread(both, lambda g: _sum_seconds(g, variant) / _sum_seconds(g, baseline))


def sum_efforts(cases: Sequence[Case], variant: SearchOptions) -> Row:
    rows = [case.results[variant] for case in cases]
    return {
        "proved": sum(is_proved(case, variant) for case in cases),
        "nodes": sum(row["nodes"] for row in rows),
        "seconds": _sum_seconds(cases, variant),
        "error_seconds": sum(row["error_seconds"] + row["sampling_seconds"] for row in rows),
    }


def _sum_seconds(cases: Sequence[Case], variant: SearchOptions) -> float:
    return sum(get_effort(case, variant, "total") for case in cases)
