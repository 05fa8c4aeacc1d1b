"""Is adaptive look-ahead within reach of the best fixed depth, on each benchmark?"""

import math
from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    get_depth_variants,
    group_by_benchmark,
    select_cases,
)
from bucketlens.analysis.lookahead.depths import (
    ADAPTIVE_TARGET,
    AdaptiveRatio,
    compare_adaptive,
    compute_total_ratio,
    sum_efforts,
)
from bucketlens.analysis.lookahead.proofs import (
    is_proved,
)
from bucketlens.analysis.tables import Row
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Paragraph
from bucketlens.report.lookahead.blocks import (
    Section,
    format_spread,
    iterate_pair_rows,
    write_strips,
)
from bucketlens.report.lookahead.figures import StripPanel
from bucketlens.report.text import format_value
from bucketlens.search.options import SearchOptions

_VERDICT_HEADING = f"Within {ADAPTIVE_TARGET}×"


def build_adaptive_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    variants = get_depth_variants(cases)
    fixed = {name: variant for name, variant in variants.items() if name != "adaptive"}
    if "adaptive" not in variants or not fixed:
        return None
    adaptive, cases = variants["adaptive"], select_cases(cases, *variants.values())
    ratios: list[Row] = []
    totals: list[Row] = []
    sentences, spreads = [], {}
    for benchmark, group in group_by_benchmark(cases).items():
        spreads[benchmark] = {k: compute_total_ratio(group, adaptive, v) for k, v in fixed.items()}
        proved = [case for case in group if any(is_proved(case, v) for v in variants.values())]
        if not proved:
            sentences.append(f"On {benchmark}, nothing was proved.")
            continue
        ratio = compare_adaptive(proved, adaptive, fixed)
        spread, multiple = spreads[benchmark][ratio.best_depth], _format_ratio(ratio)
        text = f"On {benchmark} adaptive takes {multiple or 'an unknown multiple of'} the time of "
        text += ratio.best_depth
        if ratio.verdict == "undecided" and spread:
            text += f", and {format_spread(spread, '×')} where both proved"
        sentences.append(f"{text}.")
        ratios.append(
            {
                "Benchmark": benchmark,
                "Cases": len(proved),
                "Proved by none": len(group) - len(proved),
                "Best fixed depth": ratio.best_depth,
                "Adaptive / best": multiple or "n/a",
                "Where both proved": format_spread(spread),
                _VERDICT_HEADING: ratio.verdict,
            }
        )
        totals += (_format_total(benchmark, proved, name, v) for name, v in variants.items())

    panel = StripPanel("Total CPU time (ratio)", spreads, is_log=True)
    blocks: list[Block | None] = [
        Paragraph(
            "Total time here is search and error evaluation; the heuristic, which all share, is "
            "left out. A fixed depth that needs errors is charged the study's evaluation, and "
            "adaptive makes its own estimates as it runs. Totals cover the cases that some depth "
            "proved. A search that stopped short makes its total a lower bound."
        ),
        write_strips(
            writer,
            "adaptive",
            "Adaptive look-ahead against each fixed depth",
            [panel],
            "Adaptive's total time over each fixed depth's, on the cases that both proved; below "
            "the dashed line adaptive is faster. A bar is the range over seeds.",
            iterate_pair_rows(
                cases, {name: (adaptive, variant) for name, variant in fixed.items()}
            ),
        ),
    ]
    if ratios:
        blocks += [
            writer.write_table("adaptive-ratios", "Adaptive against the best fixed depth.", ratios),
            writer.write_table("adaptive-totals", "Totals over all seeds, for each depth.", totals),
        ]
    verdicts = ", ".join(f"{row[_VERDICT_HEADING]} on {row['Benchmark']}" for row in ratios)
    answer = f"The target of {ADAPTIVE_TARGET}× the best fixed depth's total time is "
    answer += f"{verdicts or 'undecided'}."
    return Section(
        "Does adaptive depth match the best one?", [("Adaptive", [answer, *sentences])], blocks
    )


def _format_ratio(ratio: AdaptiveRatio) -> str | None:
    if ratio.high == math.inf:
        return f"at least {ratio.low:.2f}×" if ratio.low else None
    return "at most " * (ratio.low != ratio.high) + f"{ratio.high:.2f}×"


def _format_total(benchmark: str, cases: Sequence[Case], name: str, variant: SearchOptions) -> Row:
    total = sum_efforts(cases, variant)
    prefix = "≥ " * (total["proved"] < len(cases))
    return {
        "Benchmark": benchmark,
        "Search": name,
        "Proved": total["proved"],
        "Stopped": len(cases) - total["proved"],
        "Nodes": prefix + format_value(total["nodes"]),
        "Total CPU time (s)": prefix + format_value(total["seconds"]),
        "Of that, errors (s)": round(total["error_seconds"], 4),
    }
