"""Does the variance of errors predict where look-ahead changes the order of values?"""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    format_depth,
)
from bucketlens.analysis.lookahead.predictors import (
    MIN_LOOKAHEAD_COUNT,
    correlate_reordering,
    is_clearly_greater,
)
from bucketlens.analysis.lookahead.spread import classify_correlation, compute_average
from bucketlens.report.assets import AssetWriter
from bucketlens.report.lookahead.blocks import (
    Section,
    format_spread,
    write_measures_figure,
)


def build_reordering_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    recorded = [v for case in cases for v in case.visits if v.lookahead not in (0, "adaptive")]
    if not recorded:
        return None
    variant = min(recorded, key=lambda v: bool(v.threshold or v.quantile or v.error == "visited"))
    cases = [case for case in cases if variant in case.visits]
    correlations = correlate_reordering(cases, variant)
    variance, mean = (
        compute_average(cases, correlations[f"{name} absolute"]) for name in ("variance", "mean")
    )
    if variance:
        answer = (
            f"Variance predicts {classify_correlation(variance)} where look-ahead changes the best "
            f"value, and {'better' if is_clearly_greater(variance, mean) else 'no better'} than "
            "the "
            f"mean does: the rank correlation is {format_spread(variance)}, against "
            f"{format_spread(mean)}."
        )
    else:
        answer = "Too few look-aheads changed the best value to tell whether variance predicts it."
    looked, reordered = sum(case.visits[variant][["looked", "reordered"]].sum() for case in cases)  # type: ignore[misc]
    counts = f"Of {looked:,} look-aheads at {format_depth(variant)}, {reordered:,} changed it."
    caption = (
        "Spearman's correlation, across variables, between the share of look-aheads that changed "
        "the best value and each error statistic summed over the buckets within "
        f"{format_depth(variant)}. Variables with fewer than {MIN_LOOKAHEAD_COUNT} look-aheads are "
        "left out."
    )
    title, axes = "What predicts a change of order", {"Rank correlation": (correlations, 0.0)}
    figure = write_measures_figure(writer, "reordering", title, caption, cases, axes)
    return Section(
        "Does variance predict a change of order?", [("Variance", [answer, counts])], [figure]
    )
