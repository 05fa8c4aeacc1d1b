"""Which error statistic best chooses the buckets to look ahead to?"""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    format_depth,
)
from bucketlens.analysis.lookahead.pairs import (
    find_guide_variants,
)
from bucketlens.analysis.lookahead.proofs import (
    compare_proofs,
    find_best_variant,
)
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Paragraph
from bucketlens.report.lookahead.blocks import (
    Section,
    format_proofs,
    write_proof_figure,
    write_proof_table,
)


def build_guides_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    if len(group := find_guide_variants(cases)) < 2:
        return None
    baseline, variants = group[0], {f"{v.statistic} {v.error}": v for v in group}
    baseline_name = f"{baseline.statistic} {baseline.error} error"
    pairs = {name: (variant, baseline) for name, variant in variants.items() if variant != baseline}
    comparisons = {name: compare_proofs(cases, *pair) for name, pair in pairs.items()}

    sentences = []
    if {"mean absolute", "mean relative"} <= variants.keys():
        absolute = comparisons.pop("mean absolute")
        opening = {
            "faster": "Absolute error is the better guide",
            "slower": "Relative error is the better guide",
        }.get(
            absolute.get_verdict(),
            "Neither absolute nor relative error is clearly the better guide",
        )
        sentences.append(f"{opening}: absolute has {format_proofs(absolute)}.")
    for verdict in ("faster", "slower", "not clearly different", "undecided"):
        if names := [name for name, c in comparisons.items() if c.get_verdict() == verdict]:
            sentences.append(f"Against {baseline_name}, {verdict}: {', '.join(names)}.")

    cutoff = (
        f"its {baseline.quantile:g} quantile" if baseline.quantile else f"{baseline.threshold:g}"
    )
    method = (
        f"Each search looks ahead ({format_depth(baseline)}) to the buckets whose statistic passes "
        f"{cutoff}, and to all with an infinite error. Visited error is the absolute error at the "
        "contexts that the search has met so far."
    )
    if best := find_best_variant(cases, variants):
        method += f" By proofs, and then by time, {best} error comes first."
    blocks: list[Block | None] = [
        Paragraph(method),
        write_proof_figure(writer, "guides", "Guides for look-ahead", baseline_name, cases, pairs),
        write_proof_table(writer, "guides", baseline_name, cases, pairs),
    ]
    return Section("Which error is the better guide?", [("Guide", sentences)], blocks)
