"""How well do the estimates of the look-ahead residual predict the real one?"""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
)
from bucketlens.analysis.lookahead.predictors import (
    compare_residuals,
)
from bucketlens.analysis.lookahead.spread import classify_correlation, compute_average
from bucketlens.report.assets import AssetWriter
from bucketlens.report.lookahead.blocks import (
    Section,
    format_spread,
    write_measures_figure,
)

_ESTIMATE_NAMES = {"errors": "Bucket errors alone", "sampled": "Errors with a few samples"}


def build_residuals_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    depths = [case.residuals["depth"].max() for case in cases if case.residuals is not None]
    if not depths:
        return None
    (ranks, linear, sizes), depth = compare_residuals(cases), max(depths)
    sentences = []
    for estimate, name in _ESTIMATE_NAMES.items():
        label = f"depth {depth}, {estimate}"
        if rank := compute_average(cases, ranks[label]):
            size = format_spread(compute_average(cases, sizes[label]), "×")
            sentences.append(
                f"{name} predict the depth-{depth} residual {classify_correlation(rank)}: rank "
                f"correlation {format_spread(rank)}, at {size} its size."
            )
    answer = sentences or ["Too few variables have a residual to judge the estimates."]
    caption = (
        "Each estimate against the real mean residual on random paths, across the variables where "
        "the residual or an estimate is above zero. One estimate sums bucket errors; the sampled "
        "one corrects that sum with a few paths of its own."
    )
    axes = {
        "Rank correlation": (ranks, 1.0),
        "Pearson r": (linear, 1.0),
        "Estimated / real": (sizes, 1.0),
    }
    title = "Estimated against real residuals"
    figure = write_measures_figure(writer, "residuals", title, caption, cases, axes)
    return Section("Can the residual be predicted?", [("Residuals", answer)], [figure])
