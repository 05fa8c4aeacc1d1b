"""The searches of each run, identified by their options and not by their names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import islice

import pandas as pd

from bucketlens.analysis.tables import (
    RUN_KEYS,
    SEARCH_KEYS,
    Row,
    StudyTables,
    get_key,
    group_table,
    to_rows,
)
from bucketlens.search.options import SearchOptions

ALL_BENCHMARKS = "all benchmarks"
_MAX_BENCHMARKS = 7  # that a figure can tell apart


@dataclass(frozen=True, eq=False)
class Case:
    """The rows that share an instance, a heuristic, a seed and an i-bound."""

    run: Row
    results: dict[SearchOptions, Row]  # rows of `searches`
    traces: dict[SearchOptions, pd.DataFrame] = field(default_factory=dict)
    visits: dict[SearchOptions, pd.DataFrame] = field(default_factory=dict)
    buckets: pd.DataFrame | None = None  # needed only with `visits`
    residuals: pd.DataFrame | None = None

    @property
    def benchmark(self) -> str:
        return str(self.run["family"] or self.run["instance"])

    @property
    def key(self) -> Row:
        return {name: self.run[name] for name in RUN_KEYS} | {"benchmark": self.benchmark}


def create_cases(tables: StudyTables) -> list[Case]:
    searches, buckets, residuals = (
        group_table(table, RUN_KEYS)
        for table in (tables.searches, tables.buckets, tables.residuals)
    )
    traces, visits = (group_table(table, SEARCH_KEYS) for table in (tables.traces, tables.visits))
    cases = []
    for run in to_rows(tables.runs):
        if (key := get_key(run)) not in searches:
            continue
        case = Case(run, {}, {}, {}, buckets.get(key), residuals.get(key))
        # Recording visits takes time, so an equal search that records none is the one timed.
        for row in sorted(to_rows(searches[key]), key=lambda row: not row["record_visits"]):
            variant, search_key = normalize_options(_parse_options(row)), (*key, row["variant"])
            case.results[variant], case.traces[variant] = row, traces[search_key]
            if search_key in visits:
                case.visits[variant] = visits[search_key]
        cases.append(case)
    return cases


def _parse_options(row: Row) -> SearchOptions:
    options = {option.name: row[option.name] for option in fields(SearchOptions)}
    depth = options["lookahead"]
    options["lookahead"] = depth if depth == "adaptive" else int(depth)
    return SearchOptions(**options)


def normalize_options(options: SearchOptions) -> SearchOptions:
    """Reset the `options` that have no effect, so that equal searches are equal variants."""
    unused = ["record_visits"]
    is_guided = options.lookahead != 0 and options.prune_subtree
    if not (is_guided and (options.threshold or options.quantile)):
        unused += ["statistic", "threshold", "quantile"]
        unused += ["error"] * (not is_guided or options.error != "visited")
    unused += ["prune_subtree", "reuse"] * (options.lookahead == 0)
    return reset_options(options, *unused)


def reset_options(options: SearchOptions, *names: str) -> SearchOptions:
    return replace(options, **{name: getattr(SearchOptions, name) for name in names})


def list_variants(cases: Iterable[Case]) -> list[SearchOptions]:
    return list(dict.fromkeys(variant for case in cases for variant in case.results))


def find_largest_group(variants: Iterable[SearchOptions], *names: str) -> list[SearchOptions]:
    """The first largest group of `variants` that differ only in the options `names`."""
    groups: dict[SearchOptions, list[SearchOptions]] = {}
    for variant in variants:
        groups.setdefault(reset_options(variant, *names), []).append(variant)
    return max(groups.values(), key=len, default=[])


def get_depth_variants(cases: Sequence[Case]) -> dict[str, SearchOptions]:
    """AOBB variants that differ only in depth: the fixed depths ascending, then `adaptive`."""
    variants = [variant for variant in list_variants(cases) if variant.algorithm == "aobb"]
    group = find_largest_group((variant for variant in variants if variant.lookahead), "lookahead")
    if group and (plain := normalize_options(reset_options(group[0], "lookahead"))) in variants:
        group.append(plain)
    group.sort(key=lambda variant: (variant.lookahead == "adaptive", variant.lookahead))
    return {format_depth(variant): variant for variant in group}


def format_depth(variant: SearchOptions) -> str:
    return "adaptive" if variant.lookahead == "adaptive" else f"depth {variant.lookahead}"


def select_cases(cases: Iterable[Case], *variants: SearchOptions) -> list[Case]:
    """The `cases` in which all of `variants` ran."""
    return [case for case in cases if all(variant in case.results for variant in variants)]


def group_cases(cases: Iterable[Case], *columns: str) -> list[list[Case]]:
    groups: dict[object, list[Case]] = {}
    for case in cases:
        groups.setdefault(get_key(case.run, columns), []).append(case)
    return list(groups.values())


def group_by_benchmark(cases: Sequence[Case], *, total: bool = False) -> dict[str, list[Case]]:
    """The `cases` of each family, or of each instance that has none, up to `_MAX_BENCHMARKS`.

    With `total`, or if some are left out, several are followed by the union of all.
    """
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.benchmark, []).append(case)
    has_union = len(groups) > (1 if total else _MAX_BENCHMARKS)
    groups = dict(islice(groups.items(), _MAX_BENCHMARKS))
    return groups | {ALL_BENCHMARKS: list(cases)} if has_union else groups


def group_by_ibound(cases: Sequence[Case]) -> dict[str, list[Case]]:
    """The lowest and highest i-bound of each ordering that has several; otherwise one group."""
    groups = group_cases(cases, "instance", "heuristic", "seed")
    series = [sorted(g, key=lambda case: case.run["ibound"]) for g in groups if len(g) > 1]
    if not series:
        return {"All i-bounds": list(cases)}
    return {"Lowest i-bounds": [s[0] for s in series], "Highest i-bounds": [s[-1] for s in series]}


def select_examples(cases: Sequence[Case]) -> list[Case]:
    """The first case of each of the first three benchmarks."""
    return [group[0] for group in group_by_benchmark(cases).values()][:3]
