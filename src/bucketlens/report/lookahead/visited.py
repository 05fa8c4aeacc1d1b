"""Does search visit the assignments where error is largest?"""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    format_depth,
    select_examples,
)
from bucketlens.analysis.lookahead.predictors import (
    classify_visit_ratio,
    compare_visits,
    join_visits,
)
from bucketlens.analysis.lookahead.spread import compute_average
from bucketlens.analysis.tables import RUN_KEYS, concatenate_tables
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Figure
from bucketlens.report.lookahead.blocks import (
    Section,
    format_case,
    format_spread,
    write_measures_figure,
)
from bucketlens.report.lookahead.figures import ScatterPanel, plot_scatter
from bucketlens.report.text import ModelInfo
from bucketlens.search.options import SearchOptions


def build_visited_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    if not (recorded := [variant for case in cases for variant in case.visits]):
        return None
    variant = min(recorded, key=lambda v: (v.algorithm != "aobb", v.lookahead != 0))
    cases = [case for case in cases if variant in case.visits]
    ratios, ranks = compare_visits(cases, variant)
    if ratio := compute_average(cases, ratios["absolute error"]):
        error_rank, count_rank = (format_spread(compute_average(cases, r)) for r in ranks.values())
        answer = [
            f"Search {classify_visit_ratio(ratio)} the assignments of larger error: it meets "
            f"{format_spread(ratio, '×')} the mean error of the same buckets.",
            f"A bucket's mean error has a rank correlation of {error_rank} with the error met "
            f"there, and {count_rank} with its number of visits.",
        ]
    else:
        answer = ["Search visited no bucket with a finite error."]
    caption = (
        f"Above: the finite errors that search met ({format_depth(variant)}), over the mean of all "
        "assignments, with buckets weighted by their visits. Below: Spearman's correlation with a "
        "bucket's mean absolute error, over partitioned buckets."
    )
    axes = {"Met / uniform": (ratios, 1.0), "Rank correlation": (ranks, 0.0)}
    blocks = [
        write_measures_figure(
            writer, "visited", "The errors that search meets", caption, cases, axes
        ),
        _write_examples(select_examples(cases), variant, writer),
    ]
    return Section("Does search go where error is largest?", [("Visits", answer)], blocks)


def _write_examples(cases: Sequence[Case], variant: SearchOptions, writer: AssetWriter) -> Figure:
    panels, tables = [], []
    for case in cases:
        buckets, unit = join_visits(case, variant), ModelInfo.from_run(case.run).get_unit()
        met = buckets[buckets["absolute_count_met"] > 0]
        points = {"a visited bucket": (met["absolute_mean"], met["absolute_mean_met"])}
        panels.append(
            ScatterPanel(format_case(case), f"Mean of all ({unit})", f"Mean met ({unit})", points)
        )
        tables.append(met[[*RUN_KEYS, "variable", "absolute_mean", "absolute_mean_met"]])
    return writer.write_figure(
        "visited-buckets",
        plot_scatter("Absolute error met, bucket by bucket", panels),
        "The first case of each benchmark. Below the diagonal, search meets less error than the "
        "bucket has on average.",
        concatenate_tables(tables),
    )
