"""Does the best-first bound stay flat until the depth of the first significant error?"""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    list_variants,
    select_cases,
    select_examples,
)
from bucketlens.analysis.lookahead.predictors import (
    BoundRises,
    count_rises,
    tabulate_rises,
)
from bucketlens.analysis.tables import group_table
from bucketlens.report.anytime import Curve, Panel, plot_panels, tabulate_panels
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Figure
from bucketlens.report.lookahead.blocks import (
    Section,
    format_case,
    write_proof_table,
)
from bucketlens.report.lookahead.figures import ScatterPanel, plot_scatter
from bucketlens.report.text import ModelInfo, format_count, format_range
from bucketlens.search.options import SearchOptions

_RISES = {"first_rise_depth": "The first rise", "tenth_rise_depth": "A tenth of the whole rise"}


def build_bounds_section(
    cases: Sequence[Case], writer: AssetWriter, significance: float
) -> Section | None:
    variants = list_variants(cases)
    if not (variant := next((v for v in variants if v.algorithm == "best-first"), None)):
        return None
    cases = select_cases(cases, variant)
    rises = count_rises(table := tabulate_rises(cases, variant))
    blocks: list[Block] = [_write_examples(cases, variant, writer)]
    if len(rises.risen):
        panels = [
            ScatterPanel(
                title,
                "Depth of the first significant error",
                "Greatest depth opened",
                {
                    benchmark: (rows["first_significant_depth"], rows[column])
                    for (benchmark,), rows in group_table(rises.risen, ["benchmark"]).items()
                },
            )
            for column, title in _RISES.items()
        ]
        caption = (
            "How deep best-first search had been when its bound rose above the mini-bucket bound, "
            "with a mark for each case. Below the diagonal, it rose before search reached a "
            f"significant error: a mean of {significance:g} of the largest."
        )
        picture = plot_scatter("Where the best-first bound starts to rise", panels)
        blocks.insert(0, writer.write_figure("rises", picture, caption, table))
    if (plain := SearchOptions()) in variants:
        pairs = {"best-first": (variant, plain)}
        blocks.append(write_proof_table(writer, "best-first", "AOBB at depth 0", cases, pairs))
    answers = [("Best-first bound", _describe_rises(rises))]
    return Section("When does the best-first bound rise?", answers, blocks)


def _describe_rises(rises: BoundRises) -> list[str]:
    if rises.risen.empty:
        return [
            "No case has both a significant error and a rise; it never rose in "
            f"{rises.never_count}."
        ]
    text = (
        f"The bound {rises.verdict} flat until the depth of the first significant error: in "
        f"{rises.flat_count} of the {format_count(len(rises.risen), 'case')} where it rose"
    )
    if len(rises.flat_shares) > 1:
        text += f" ({format_range(rises.flat_shares, '.0%')} by seed)"
    sentences = [
        f"{text}.",
        f"In {rises.nearly_flat_count}, under a tenth of its rise came before that depth.",
    ]
    return sentences + [f"In {rises.never_count} more it never rose."] * bool(rises.never_count)


def _write_examples(cases: Sequence[Case], variant: SearchOptions, writer: AssetWriter) -> Figure:
    variants = {"best-first": variant, "AOBB, depth 0": SearchOptions()}
    panels = [
        Panel(
            format_case(case),
            ModelInfo.from_run(case.run),
            {
                name: Curve.from_search(row, case.traces[options], writer.variants)
                for name, options in variants.items()
                if (row := case.results.get(options))
            },
        )
        for case in select_examples(cases)
    ]
    caption = (
        "The best solution (solid) and the proved bound (dashed) closing, in the first case of "
        "each benchmark. In a search's lane, a mark is a proof, and a cross a stop at a limit."
    )
    return writer.write_figure(
        "closing", plot_panels([panels], bounds=True), caption, tabulate_panels(panels)
    )
