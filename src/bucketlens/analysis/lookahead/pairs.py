"""Find the variants of a study that differ in one option, each with its baseline."""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
    find_largest_group,
    format_depth,
    list_variants,
    reset_options,
)
from bucketlens.analysis.lookahead.proofs import Pairs
from bucketlens.search.options import SearchOptions


def find_guide_variants(cases: Sequence[Case]) -> list[SearchOptions]:
    """The variants that differ in `error` and `statistic`, with the baseline first."""
    # Without a cut-off every statistic chooses the same buckets, so there is nothing to compare.
    selective = (v for v in list_variants(cases) if v.threshold or v.quantile)
    group = find_largest_group(selective, "error", "statistic")
    return sorted(group, key=lambda v: v != reset_options(v, "error", "statistic"))


def find_rotation_pairs(cases: Sequence[Case]) -> Pairs:
    variants = list_variants(cases)
    return {
        f"rotating, {format_depth(variant)}": (variant, baseline)
        for variant in variants
        if variant.rotate and variant.algorithm == "aobb"
        if (baseline := reset_options(variant, "rotate")) in variants
    }


def find_saving_pairs(cases: Sequence[Case], option: str) -> Pairs:
    """By depth, a search with `option` on and its baseline with it off."""
    variants = list_variants(cases)
    off = [v for v in variants if not getattr(v, option) and reset_options(v, option) in variants]
    # At each depth, prefer the saving that remains while the other option is on.
    off.sort(key=lambda variant: variant.prune_subtree or variant.reuse)
    return {format_depth(baseline): (reset_options(baseline, option), baseline) for baseline in off}
