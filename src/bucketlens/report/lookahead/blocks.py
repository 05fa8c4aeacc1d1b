"""The sentences, figures and tables that several look-ahead sections share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from bucketlens.analysis.lookahead.cases import Case, group_by_benchmark, select_cases
from bucketlens.analysis.lookahead.predictors import Measures
from bucketlens.analysis.lookahead.proofs import PairedComparison, Pairs, compare_proofs
from bucketlens.analysis.lookahead.quality import QualityComparison, tabulate_leads
from bucketlens.analysis.lookahead.spread import Spread, compute_average
from bucketlens.analysis.tables import Row, concatenate_tables
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Figure, Table
from bucketlens.report.lookahead.figures import StripPanel, plot_leads, plot_strips
from bucketlens.report.text import format_count, format_range, format_value

_AXIS_LABELS = {"nodes": "Nodes", "seconds": "CPU time", "lookahead_rows": "Look-ahead rows"}
_SEARCH_COLUMNS = (
    "status",
    "nodes",
    "search_seconds",
    "error_seconds",
    "cost",
    "lookahead_rows",
    "reused",
)


class Section(NamedTuple):
    title: str
    answers: list[tuple[str, list[str]]]  # a label and sentences, of which the first is the verdict
    blocks: Sequence[Block | None]  # None is a figure with nothing to draw


def format_case(case: Case) -> str:
    return f"{case.run['instance']}, i = {case.run['ibound']}"


def format_spread(spread: Spread | None, unit: str = "") -> str:
    if spread is None:
        return "n/a"
    value, limits = format_value(spread.value, ".2f"), format_range(spread[1:], ".2f")
    return value + unit + f" ({limits})" * (limits != value)


def format_proofs(comparison: PairedComparison) -> str:
    text = "no case proved by both"
    if comparison.both_proved:
        nodes, seconds = (
            format_spread(comparison.compute_ratio(m), "×") for m in ("nodes", "seconds")
        )
        cases = format_count(len(comparison.both_proved), "case")
        text = f"{nodes} the nodes and {seconds} the time in the {cases} that both proved"
    if comparison.gained_count or comparison.lost_count:
        gained = format_count(comparison.gained_count, "proof")
        text += f", with {gained} gained and {comparison.lost_count} lost"
    return text


def format_quality(comparison: QualityComparison) -> str:
    ahead, behind, case_count, _ = comparison
    return f"ahead in {ahead} and behind in {behind} of {format_count(case_count, 'case')}"


def iterate_pair_rows(cases: Sequence[Case], pairs: Pairs) -> Iterator[Row]:
    for label, pair in pairs.items():
        for case in select_cases(cases, *pair):
            yield {**case.key, "comparison": label} | {
                prefix + column: case.results[variant][column]
                for prefix, variant in zip(("", "baseline_"), pair, strict=True)
                for column in _SEARCH_COLUMNS
            }


def write_proof_figure(
    writer: AssetWriter,
    name: str,
    title: str,
    baseline: str,
    cases: Sequence[Case],
    pairs: Pairs,
    measures: Sequence[str] = ("nodes", "seconds"),
) -> Figure | None:
    comparisons = _compare_by_benchmark(cases, pairs)
    panels = [
        StripPanel(
            f"{_AXIS_LABELS[measure]} (ratio)",
            {
                b: {k: c.compute_ratio(measure) for k, c in own.items()}
                for b, own in comparisons.items()
            },
            is_log=True,
        )
        for measure in measures
    ]
    caption = (
        f"Effort to a proof, against {baseline}; below the dashed line is better. A mark is the "
        "geometric mean over the cases that both proved, and is missing if there are none. "
        "Its bar is the range over seeds."
    )
    return write_strips(writer, name, title, panels, caption, iterate_pair_rows(cases, pairs))


def write_strips(
    writer: AssetWriter,
    name: str,
    title: str,
    panels: Sequence[StripPanel],
    caption: str,
    rows: Iterable[Row],
) -> Figure | None:
    """Draw those of `panels` that have a mark."""
    panels = [p for p in panels if any(any(own.values()) for own in p.spreads.values())]
    return writer.write_figure(name, plot_strips(title, panels), caption, rows) if panels else None


def write_proof_table(
    writer: AssetWriter, name: str, baseline: str, cases: Sequence[Case], pairs: Pairs
) -> Table:
    rows = [
        {
            "Benchmark": benchmark,
            "Search": label,
            "Proofs": " / ".join(
                map(
                    format_value,
                    (len(c.both_proved), c.gained_count, c.lost_count, c.unproved_count),
                )
            ),
            "Nodes": (nodes := c.compute_mean("nodes")) and round(nodes),
            "Node ratio": format_spread(c.compute_ratio("nodes")),
            "CPU time (s)": c.compute_mean("seconds"),
            "Time ratio": format_spread(c.compute_ratio("seconds")),
            "Verdict": c.get_verdict(),
        }
        for benchmark, comparisons in _compare_by_benchmark(cases, pairs).items()
        for label, c in comparisons.items()
    ]
    caption = (
        f"Against {baseline}. Proofs counts the cases proved by both / by this search alone / by "
        "the baseline alone / by neither. Nodes and times are over those that both proved."
    )
    return writer.write_table(f"{name}-table", caption, rows)


def write_lead_figure(
    writer: AssetWriter,
    name: str,
    title: str,
    baseline: str,
    groups: Mapping[str, Sequence[Case]],
    pairs: Pairs,
) -> Figure:
    leads: pd.DataFrame = concatenate_tables(
        tabulate_leads(selected, *pair).assign(cases=group, search=label)
        for group, cases in groups.items()
        for label, pair in pairs.items()
        if (selected := select_cases(cases, *pair))
    )
    caption = (
        f"The share of cases with a better solution than {baseline}, less the share with a worse "
        f"one. Time is a share of what {baseline} took to its proof or its limit. "
        "A band is the range over seeds."
    )
    names = {v: row["variant"] for g in groups.values() for c in g for v, row in c.results.items()}
    indices = {
        label: writer.variants.index(names[variant])
        for label, (variant, _) in pairs.items()
        if names.get(variant) in writer.variants
    }
    return writer.write_figure(
        name, plot_leads(title, list(groups), leads, indices), caption, leads
    )


def write_measures_figure(
    writer: AssetWriter,
    name: str,
    title: str,
    caption: str,
    cases: Sequence[Case],
    axes: Mapping[str, tuple[Measures, float]],
) -> Figure | None:
    """`axes` gives each panel's measures and reference line, by the label of its axis."""
    panels = [
        StripPanel(
            axis,
            {
                benchmark: {k: compute_average(group, values) for k, values in measures.items()}
                for benchmark, group in group_by_benchmark(cases, total=True).items()
            },
            reference=reference,
        )
        for axis, (measures, reference) in axes.items()
    ]
    rows = (
        {**case.key, "measure": axis, "of": label, "value": value}
        for axis, (measures, _) in axes.items()
        for label, values in measures.items()
        for case, value in values.items()
    )
    caption += " A mark is the median over cases, and its bar the range over seeds."
    return write_strips(writer, name, title, panels, caption, rows)


def _compare_by_benchmark(
    cases: Sequence[Case], pairs: Pairs
) -> dict[str, dict[str, PairedComparison]]:
    return {
        benchmark: {label: compare_proofs(group, *pair) for label, pair in pairs.items()}
        for benchmark, group in group_by_benchmark(cases, total=True).items()
    }
