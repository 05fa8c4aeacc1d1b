"""Does look-ahead find better solutions in the time allowed, where there is no proof?"""

from collections.abc import Mapping, Sequence

from bucketlens.analysis.lookahead.cases import (
    ALL_BENCHMARKS,
    Case,
    get_depth_variants,
    group_by_benchmark,
)
from bucketlens.analysis.lookahead.proofs import is_proved
from bucketlens.analysis.lookahead.quality import AnytimeComparison, compare_anytime
from bucketlens.analysis.lookahead.spread import Spread
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block
from bucketlens.report.lookahead.blocks import Section, write_lead_figure
from bucketlens.report.text import format_count, format_value

UNPROVED_LABEL = "Without a proof"
_BASELINE = "depth 0"


def build_unproved_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    depths = get_depth_variants(cases)
    if (baseline := depths.get(_BASELINE)) is None or len(depths) < 2:
        return None
    cases = [
        c for c in cases if all(v in c.results and not is_proved(c, v) for v in depths.values())
    ]
    if not cases:
        return None
    pairs = {name: (variant, baseline) for name, variant in depths.items() if name != _BASELINE}
    groups = group_by_benchmark(cases, total=True)
    comparisons = {
        (benchmark, name): compare_anytime(group, *pair)
        for benchmark, group in groups.items()
        for name, pair in pairs.items()
    }
    rows = [
        {
            "Benchmark": benchmark,
            "Search": name,
            "At the limit": " / ".join(map(format_value, comparison.final_counts)),
            "Net lead (%)": _format_interval(comparison.net_lead),
            "Gap closed (%)": _format_interval(comparison.gap_closed),
            "Verdict": comparison.verdict,
        }
        for (benchmark, name), comparison in comparisons.items()
    ]
    caption = (
        f"Against {_BASELINE}, in the cases that no depth proved. At the limit counts the cases "
        "with a better / equal / worse final solution. Net lead is the mean of the figure's curve, "
        f"and gives the verdict. Gap closed is the final gain in cost, as a share of {_BASELINE}'s "
        "distance from the MBE bound. Brackets give the 95% confidence interval over seeds."
    )
    title = "Solutions with look-ahead and without, where there is no proof"
    blocks: list[Block] = [
        write_lead_figure(writer, "unproved", title, _BASELINE, groups, pairs),
        writer.write_table("unproved-table", caption, rows),
    ]
    answer = _describe_verdicts(len(cases), comparisons)
    return Section("Does it help without a proof?", [(UNPROVED_LABEL, [answer])], blocks)


def _format_interval(spread: Spread | None) -> str | None:
    if spread is None:
        return None
    value, low, high = (format_value(100 * share, "+.1f") for share in spread)
    return value if spread.high == float("inf") else f"{value} ({low} to {high})"


def _describe_verdicts(
    case_count: int, comparisons: Mapping[tuple[str, str], AnytimeComparison]
) -> str:
    clauses = []
    for verdict in ("better", "worse"):
        depths: dict[str, list[str]] = {}
        for (benchmark, name), comparison in comparisons.items():
            if comparison.verdict == verdict and benchmark != ALL_BENCHMARKS:
                depths.setdefault(benchmark, []).append(name)
        listed = " and ".join(f"{b} ({', '.join(names)})" for b, names in depths.items())
        clauses += [f"{verdict} on {listed}"] * bool(depths)
    outcome = ", and ".join(clauses) or "not clearly different"
    return (
        f"In the {format_count(case_count, 'case')} without a proof, solutions over time with "
        f"look-ahead are {outcome}."
    )
