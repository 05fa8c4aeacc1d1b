"""What do pruning the look-ahead subtree and reusing the parent's work each save?"""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import (
    Case,
)
from bucketlens.analysis.lookahead.pairs import (
    find_saving_pairs,
)
from bucketlens.analysis.lookahead.proofs import (
    compare_proofs,
)
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block
from bucketlens.report.lookahead.blocks import (
    Section,
    format_proofs,
    format_spread,
    write_proof_figure,
    write_proof_table,
)

_OPTION_NAMES = {"prune_subtree": ("pruning", "Pruning the subtree"), "reuse": ("reuse", "Reuse")}
_EFFECTS = {"faster": "saves time", "slower": "costs time", "undecided": "could not be timed"}


def build_savings_section(cases: Sequence[Case], writer: AssetWriter) -> Section | None:
    pairs, answers = {}, []
    for option, (name, label) in _OPTION_NAMES.items():
        sentences = []
        for depth, pair in find_saving_pairs(cases, option).items():
            pairs[f"{name}, {depth}"], comparison = pair, compare_proofs(cases, *pair)
            effect = _EFFECTS.get(comparison.get_verdict(), "saves no clear time")
            sentences.append(f"At {depth}, {name} {effect}: {format_proofs(comparison)}.")
            if comparison.both_proved:
                rows = format_spread(comparison.compute_ratio("lookahead_rows"), "×")
                sentences.append(f"Look-ahead reads {rows} the table rows.")
            if comparison.both_proved and option == "reuse":
                count = sum(case.results[pair[0]]["reused"] for case in comparison.both_proved)
                sentences.append(f"Values reused: {count:,}.")
        if sentences:
            answers.append((label, sentences))
    if not pairs:
        return None
    baseline, measures = "the same search without it", ("nodes", "lookahead_rows", "seconds")
    title = "What pruning the subtree and reuse save"
    blocks: list[Block | None] = [
        write_proof_figure(writer, "savings", title, baseline, cases, pairs, measures),
        write_proof_table(writer, "savings", baseline, cases, pairs),
    ]
    return Section("What do pruning the subtree and reuse save?", answers, blocks)
