"""Is deeper look-ahead better early, most of all at low i-bounds, and depth 2-3 best for proofs?"""

from collections.abc import Mapping, Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    get_depth_variants,
    group_by_benchmark,
    group_by_ibound,
    select_cases,
)
from bucketlens.analysis.lookahead.depths import (
    find_faster_depths,
)
from bucketlens.analysis.lookahead.proofs import (
    Pairs,
    compare_proofs,
    count_proofs,
    find_best_variant,
)
from bucketlens.analysis.lookahead.quality import FIRST_TENTH, compare_quality
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block
from bucketlens.report.lookahead.blocks import (
    Section,
    format_proofs,
    format_quality,
    write_lead_figure,
    write_proof_figure,
    write_proof_table,
)
from bucketlens.search.options import SearchOptions

_BASELINE = "depth 0"
_PUBLISHED_BEST = {"depth 2", "depth 3"}


def build_depths_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    depths = {name: v for name, v in get_depth_variants(cases).items() if name != "adaptive"}
    if _BASELINE not in depths or len(depths) < 2:
        return None
    pairs = {name: (v, depths[_BASELINE]) for name, v in depths.items() if name != _BASELINE}
    answers = [
        ("Whether it pays", [_describe_gains(cases, pairs)]),
        ("Early solutions", _describe_early_quality(cases, pairs)),
        ("Proofs", _describe_best_depth(cases, depths)),
    ]
    title = "Solutions with look-ahead and without"
    blocks: list[Block | None] = [
        write_lead_figure(writer, "depths-early", title, _BASELINE, group_by_ibound(cases), pairs),
        write_proof_figure(writer, "depths", "Proofs by look-ahead depth", _BASELINE, cases, pairs),
        write_proof_table(writer, "depths", _BASELINE, cases, pairs),
    ]
    return Section("How deep should look-ahead go?", answers, blocks)


def _describe_gains(cases: Sequence[Case], pairs: Pairs) -> str:
    def format_depths(faster: Mapping[str, list[str]]) -> str:
        return " and ".join(f"{name} ({', '.join(depths)})" for name, depths in faster.items())

    if (in_search := find_faster_depths(cases, pairs, "seconds")) is None:
        return "Too few searches ended in a proof to tell whether look-ahead pays."
    if not in_search:
        return "Look-ahead does not pay for proofs: on no benchmark is any depth clearly faster."
    if not (in_total := find_faster_depths(cases, pairs, "total")):
        return (
            f"Look-ahead speeds up search on {format_depths(in_search)}, but does not pay on any "
            "benchmark once the study's error evaluation is charged to it."
        )
    text = f"Look-ahead pays on {format_depths(in_total)}, error evaluation included."
    if in_search != in_total:
        text += f" Without that charge, it is faster on {format_depths(in_search)}."
    return text


def _describe_early_quality(cases: Sequence[Case], pairs: Pairs) -> list[str]:
    name, pair = list(pairs.items())[-1]
    overall = compare_quality(cases, *pair, FIRST_TENTH)
    sentences = [
        f"In the first tenth of the time, {name} is {overall.verdict} "
        f"{'than' if overall.verdict in ('better', 'worse') else 'from'} depth 0: "
        f"{format_quality(overall)}."
    ]
    if len(groups := group_by_ibound(cases)) > 1:
        low, high = (compare_quality(group, *pair, FIRST_TENTH) for group in groups.values())
        agrees = low.verdict == "better" and low.net_lead > high.net_lead
        sentences.append(
            f"It is {format_quality(low)} at the lowest i-bounds, and {format_quality(high)} at "
            "the "
            f"highest, which {'agrees with' if agrees else 'does not show'} the published gain at "
            "low i-bounds."
        )
    return sentences


def _describe_best_depth(cases: Sequence[Case], depths: Mapping[str, SearchOptions]) -> list[str]:
    cases = select_cases(cases, *depths.values())
    proofs = ", ".join(f"{count} at {name}" for name, count in count_proofs(cases, depths).items())
    counts = f"Cases proved, of {len(cases)}: {proofs}."
    if not (best := find_best_variant(cases, depths)):
        return ["No depth is clearly best for proofs: they are too few, or too close.", counts]
    text = f"By proofs, and then by time, {best} is best"
    if _PUBLISHED_BEST & depths.keys():
        text += ", as published" if best in _PUBLISHED_BEST else ", and not the published 2–3"
    sentences = [f"{text}.", counts]
    if best != _BASELINE:
        comparison = compare_proofs(cases, depths[best], depths[_BASELINE])
        sentences.append(f"Against depth 0, {best} has {format_proofs(comparison)}.")
    if len(groups := group_by_benchmark(cases)) > 1:
        each = (f"{find_best_variant(g, depths) or 'undecided'} on {b}" for b, g in groups.items())
        sentences.append(f"The best is {', '.join(each)}.")
    return sentences
