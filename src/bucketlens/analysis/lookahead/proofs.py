"""Compare searches on their proofs. A search that stopped is counted, and never averaged."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from bucketlens.analysis.lookahead.cases import Case, select_cases
from bucketlens.analysis.lookahead.spread import Spread, compute_average
from bucketlens.analysis.searches import PROVED, is_clearly_faster
from bucketlens.search.options import SearchOptions

Pairs = Mapping[str, tuple[SearchOptions, SearchOptions]]  # by label: a variant and its baseline

_MIN_SECONDS = 1e-6  # a clock may read 0, which has no ratio


def is_proved(case: Case, variant: SearchOptions) -> bool:
    return case.results[variant]["status"] in PROVED


def get_effort(case: Case, variant: SearchOptions, measure: str) -> float:
    """A count, the "seconds" of search, or the "total" with the errors that `variant` needs."""
    row = case.results[variant]
    if measure in ("seconds", "total"):
        error_seconds = row["error_seconds"] if measure == "total" else 0
        return float(max(row["search_seconds"], _MIN_SECONDS) + error_seconds)
    return float(max(row[measure], 1))


@dataclass(frozen=True)
class PairedComparison:
    variant: SearchOptions
    baseline: SearchOptions
    both_proved: list[Case]
    gained_count: int  # proved by the variant alone
    lost_count: int  # by the baseline alone
    unproved_count: int

    def compute_ratio(self, measure: str) -> Spread | None:
        ratios = {
            case: get_effort(case, self.variant, measure) / get_effort(case, self.baseline, measure)
            for case in self.both_proved
        }
        return compute_average(self.both_proved, ratios, geometric_mean)

    def compute_mean(self, measure: str) -> float | None:
        efforts = [get_effort(case, self.variant, measure) for case in self.both_proved]
        return geometric_mean(efforts) if efforts else None

    def get_verdict(self, measure: str = "seconds") -> str:
        """A difference is clear if every seed shows it and the count of proofs agrees."""
        ratio, net_gain = self.compute_ratio(measure), self.gained_count - self.lost_count
        if ratio is None:
            return "faster" if net_gain > 0 else "slower" if net_gain < 0 else "undecided"
        seconds, seed_count = self.compute_mean(measure) or 0, _count_seeds(self.both_proved)
        baseline = seconds / ratio.value
        if is_clearly_faster(seconds, baseline, seed_count) and ratio.high < 1 and net_gain >= 0:
            return "faster"
        if is_clearly_faster(baseline, seconds, seed_count) and ratio.low > 1 and net_gain <= 0:
            return "slower"
        return "not clearly different"


def compare_proofs(
    cases: Sequence[Case], variant: SearchOptions, baseline: SearchOptions
) -> PairedComparison:
    outcomes = {
        case: (is_proved(case, variant), is_proved(case, baseline))
        for case in select_cases(cases, variant, baseline)
    }
    both, counts = (
        [c for c, outcome in outcomes.items() if all(outcome)],
        Counter(outcomes.values()),
    )
    return PairedComparison(
        variant, baseline, both, counts[True, False], counts[False, True], counts[False, False]
    )


def count_proofs(cases: Sequence[Case], variants: Mapping[str, SearchOptions]) -> dict[str, int]:
    return {name: sum(is_proved(case, v) for case in cases) for name, v in variants.items()}


def find_best_variant(cases: Sequence[Case], variants: Mapping[str, SearchOptions]) -> str | None:
    """The one with most proofs; of those, the clearly fastest on the cases that they all proved."""
    cases = select_cases(cases, *variants.values())
    proofs = count_proofs(cases, variants)
    tied = [name for name in variants if proofs[name] == max(proofs.values()) > 0]
    common = [case for case in cases if all(is_proved(case, variants[name]) for name in tied)]
    if not (tied and common):
        return None
    times = {k: geometric_mean(get_effort(c, variants[k], "seconds") for c in common) for k in tied}
    best, *others = sorted(tied, key=times.__getitem__)
    is_clear = all(is_clearly_faster(times[best], times[k], _count_seeds(common)) for k in others)
    return best if is_clear else None


def _count_seeds(cases: Sequence[Case]) -> int:
    return len({case.run["seed"] for case in cases})
