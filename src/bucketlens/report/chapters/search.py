"""The timed searches: anytime curves, bounds, and their table."""

from collections.abc import Iterator, Sequence
from itertools import batched, groupby

import pandas as pd

from bucketlens.analysis.searches import PROVED, count_first_proofs
from bucketlens.analysis.summaries import select_main_seed
from bucketlens.analysis.tables import SEARCH_KEYS, Row, StudyTables, get_key, group_table, to_rows
from bucketlens.report.anytime import Curve, Panel, plot_panels, tabulate_panels
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Chapter, Figure, Heading, Paragraph
from bucketlens.report.paths import get_page_path
from bucketlens.report.text import COST_FORMAT, ModelInfo, format_count

_MAX_ROWS, _MAX_COLUMNS = 4, 3


def build_search_chapter(
    tables: StudyTables, time_limit: float, writer: AssetWriter
) -> Chapter | None:
    if (searches := tables.searches).empty:
        return None
    headline = _format_headline(searches)
    blocks: list[Block] = [
        Paragraph(
            f"Each search had {time_limit:,g} s of CPU time. {headline} All times are on one "
            "clock, which starts after reading the model. At a fixed i-bound it includes ordering, "
            "building the heuristic and any error evaluation, which come on top of the limit."
            + " The limit of auto covers all of its work." * ("auto" in set(searches["algorithm"]))
            + " toulbar2 has its default options." * ("toulbar2" in set(searches["algorithm"]))
        ),
        *_write_figures(
            tables,
            writer,
            "anytime",
            "The best solution so far, better upward; poor early ones are off the scale. Each "
            "search has a lane above, from the end of its building to its mark at a proof, or to a "
            "cross where it stopped without one. The shaded part is building, on a linear scale; "
            "the time since then is on a logarithmic one. Each panel has its own scales.",
        ),
    ]
    caption = (
        "Best-first search closes on the optimum from both sides: its best solution (solid) "
        "and its proved bound (dashed). A cross marks a stop short of a proof, "
        "as when the memory budget is spent."
    )
    if figures := list(_write_figures(tables, writer, "bounds", caption, bounds=True)):
        blocks += [Heading("The two bounds"), *figures]
    blocks.append(Heading("Proofs, nodes and costs", is_detail=True))
    formats = dict.fromkeys(["Best cost", "Proved bound"], COST_FORMAT)
    for (name,), own in group_table(searches, ["instance"]).items():
        keys = [key for key in ("heuristic", "seed") if own[key].nunique() > 1]
        rows = [_format_search(row, keys) for row in to_rows(own)]
        caption = f"Searches on {name}. Times include building. Nodes are the AND nodes expanded."
        blocks.append(writer.select_instance(name).write_table("searches", caption, rows, formats))
    return Chapter(get_page_path("search"), "Anytime search", blocks, headline=headline)


def _format_headline(searches: pd.DataFrame) -> str:
    proved_count, wins = searches["status"].isin(PROVED).sum(), count_first_proofs(searches)
    text = (
        f"{proved_count} of {format_count(len(searches), 'search', 'searches')} ended in a proof."
    )
    if case_count := wins.total():
        tie_count = wins.pop(None, 0)
        parts = [f"“{name}” was clearly first in {count}" for name, count in wins.most_common()]
        parts += [f"no variant was clearly first in {tie_count}"] * bool(tie_count)
        cases = format_count(case_count, "case")
        text += f" Of the {cases} proved at a fixed i-bound, {', and '.join(parts)}."
    return text


def _format_search(row: Row, shown_keys: list[str]) -> Row:
    build_seconds, best_seconds = row["total_seconds"] - row["search_seconds"], row["best_seconds"]
    return {
        **{key: row[key] for key in SEARCH_KEYS},
        **{key.capitalize(): row[key] for key in shown_keys},
        "i": row["ibound"],
        "Search": row["variant"],
        "Status": row["status"],
        "Building (s)": build_seconds if row["ibound"] else None,
        "Time to best (s)": None if best_seconds is None else build_seconds + best_seconds,
        "Time to proof (s)": row["total_seconds"] if row["status"] in PROVED else None,
        "Nodes": row["nodes"],
        "Best cost": row["cost"],
        "Proved bound": row["upper_bound" if row["maximise"] else "lower_bound"],
    }


def _write_figures(
    tables: StudyTables, writer: AssetWriter, stem: str, caption: str, *, bounds: bool = False
) -> Iterator[Figure]:
    searches = tables.searches
    searches = searches[searches["algorithm"] == "best-first"] if bounds else searches
    if searches.empty:
        return
    panel_rows = _iterate_panel_rows(tables, searches, writer.variants, bounds)
    for instance, own in groupby(panel_rows, lambda row: row[0].info.name):
        for index, rows in enumerate(batched(own, _MAX_ROWS, strict=False), 1):
            data = tabulate_panels([panel for row in rows for panel in row])
            name, picture = stem + f"-{index}" * (index > 1), plot_panels(rows, bounds=bounds)
            yield writer.select_instance(instance).write_figure(name, picture, caption, data)


def _iterate_panel_rows(
    tables: StudyTables, searches: pd.DataFrame, variants: Sequence[str], bounds: bool
) -> Iterator[tuple[Panel, ...]]:
    """A panel for each run on the first seed, with the searches that need no heuristic in each."""
    traces = group_table(tables.traces, SEARCH_KEYS)
    curves: dict[tuple[object, ...], dict[str, Curve]] = {}
    for row in to_rows(searches):
        curve = Curve.from_search(row, traces[get_key(row, SEARCH_KEYS)], variants)
        curves.setdefault(get_key(row), {})[row["variant"]] = curve
    is_compared = tables.runs["heuristic"].nunique() > 1
    first_heuristic = tables.runs["heuristic"].iloc[0]
    groups = group_table(select_main_seed(tables.runs), ["instance", "heuristic"])
    for (instance, heuristic), runs in groups.items():
        first, *_ = rows = to_rows(runs)
        info, solvers = (
            ModelInfo.from_run(first),
            curves.get((instance, None, first["seed"], None), {}),
        )
        name = f"{heuristic}, " * is_compared
        panels = [
            Panel(f"{name}i = {run['ibound']}", info, curves[get_key(run)] | solvers)
            for run in rows
            if get_key(run) in curves
        ]
        if solvers and not panels:
            panels = [Panel("", info, solvers)] * (heuristic == first_heuristic)
        panels = [
            p
            for p in panels
            if bounds or any(c.trace["cost"].notna().any() for c in p.curves.values())
        ]
        yield from batched(panels, _MAX_COLUMNS, strict=False)
