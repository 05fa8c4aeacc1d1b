"""Does rotating among open subproblems give better solutions sooner?"""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    format_depth,
    group_by_benchmark,
)
from bucketlens.analysis.lookahead.pairs import (
    find_rotation_pairs,
)
from bucketlens.analysis.lookahead.proofs import (
    compare_proofs,
)
from bucketlens.analysis.lookahead.quality import compare_quality
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block
from bucketlens.report.lookahead.blocks import (
    Section,
    format_proofs,
    format_quality,
    write_lead_figure,
    write_proof_table,
)

_BASELINE = "plain depth-first search"


def build_rotation_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    if not (pairs := find_rotation_pairs(cases)):
        return None
    sentences = []
    for pair in pairs.values():
        quality = compare_quality(cases, *pair)
        sentences += [
            f"At {format_depth(pair[0])}, solutions over time are {quality.verdict} with rotation: "
            f"it is {format_quality(quality)}.",
            f"For proofs it has {format_proofs(compare_proofs(cases, *pair))}.",
        ]
    title, groups = "Solutions with rotation and without", group_by_benchmark(cases, total=True)
    blocks: list[Block] = [
        write_lead_figure(writer, "rotation", title, _BASELINE, groups, pairs),
        write_proof_table(writer, "rotation", _BASELINE, cases, pairs),
    ]
    return Section("Does rotation help?", [("Rotation", sentences)], blocks)
