"""Anytime curves: the best solution, and optionally the proved bound, against time."""

import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bucketlens.analysis.searches import PROVED
from bucketlens.analysis.tables import SEARCH_KEYS, Row
from bucketlens.report.colours import LINE, TEXT
from bucketlens.report.figure_options import FIGURE_OPTIONS, FigureOptions
from bucketlens.report.picture import Picture
from bucketlens.report.plotting import (
    Styles,
    add_legend,
    annotate_empty,
    assign_styles,
    create_handles,
    create_panels,
    render_picture,
    set_cost_ticks,
)
from bucketlens.report.text import ModelInfo, shorten_text
from bucketlens.report.time_axis import MIN_SECONDS, set_time_axis
lazy from bucketlens.model.model import Model
lazy from bucketlens.search.result import Result

_FIGURE_WIDTH_CHARACTERS = 90
_LANE_HEIGHT = 0.075  # inches


class Curve(NamedTuple):
    status: str
    seconds: float
    trace: pd.DataFrame
    start: float = 0.0  # the seconds of building that precede the trace
    variant_index: int | None = None  # in the study, which gives it one colour in all figures

    @classmethod
    def from_search(cls, row: Row, trace: pd.DataFrame, variants: Sequence[str]) -> Self:
        seconds = row["search_seconds"]
        index = variants.index(row["variant"]) if row["variant"] in variants else None
        return cls(row["status"], seconds, trace, row["total_seconds"] - seconds, index)


class Panel(NamedTuple):
    title: str
    info: ModelInfo
    curves: Mapping[str, Curve]


def plot_anytime(
    results: Mapping[str, Result],
    model: Model | None = None,
    *,
    bounds: bool = False,
    **options: Any,
) -> Picture:
    """Return a figure with a curve for each of `results`, by label; with `bounds`, its bound too.

    `model` gives the units and the sense. Without it, costs are taken to be minimised. The figure
    follows any Matplotlib style that is set. `options` are `ax`, the axes to draw on; `figsize`, in
    inches; `font` and `font_size`; and `title`, which is a text, or False for none.
    """
    info = ModelInfo.from_model(model)
    curves = {k: Curve(r.status, r.seconds["total"], r.to_frame()) for k, r in results.items()}
    with FIGURE_OPTIONS.set(FigureOptions(**options)):
        return plot_panels([[Panel("", info, curves)]], bounds=bounds, clock="Time")


@render_picture
def plot_panels(
    rows: Sequence[Sequence[Panel]], *, bounds: bool = False, clock: str = "Total CPU time"
) -> Figure:
    """A grid in which each label keeps its style."""
    curves = {label: c for row in rows for panel in row for label, c in panel.curves.items()}
    indices = {k: c.variant_index for k, c in curves.items() if c.variant_index is not None}
    styles = assign_styles(curves, indices)
    handles = create_handles(styles, 30)
    if bounds:
        handles.append(Line2D([], [], color=TEXT, linestyle="--", label="proved bound"))
    label_length = max((len(str(handle.get_label())) for handle in handles), default=0)
    legend_columns = min(6, _FIGURE_WIDTH_CHARACTERS // (label_length + 8))
    column_count = max(map(len, rows))
    lanes_height = _LANE_HEIGHT * (max(len(panel.curves) for row in rows for panel in row) + 0.5)
    height = lanes_height + (1.2 if column_count > 1 or len(rows) > 1 else 2.4)
    subject = "best solution and proved bound" if bounds else "best solution against time"
    infos = {panel.info for row in rows for panel in row}
    title = infos.pop().format_title(subject) if len(infos) == 1 else subject.capitalize()
    figure, axes = create_panels(
        title,
        len(rows),
        column_count,
        height=height,
        gap=0.65,
        legend_rows=math.ceil(len(handles) / legend_columns),
    )
    for row, row_axes in zip(rows, axes, strict=True):
        for panel, ax in zip_longest(row, row_axes):
            if panel:
                _plot_curves(ax, panel, styles, bounds, lanes_height / height)
                _plot_lanes(ax, panel, styles, bounds, lanes_height / height)
                title = shorten_text(panel.title, _FIGURE_WIDTH_CHARACTERS // column_count - 3)
                ax.set(title=title, xlabel=f"{clock} (s)")
            else:
                ax.remove()
    add_legend(figure, handles, legend_columns)
    return figure


def tabulate_panels(panels: Sequence[Panel]) -> pd.DataFrame:
    """The trace points that `panels` draw, once each."""
    columns = [*SEARCH_KEYS, "total_seconds", "nodes", "cost", "lower_bound", "upper_bound"]
    curves = {id(c.trace): c for panel in panels for c in panel.curves.values()}.values()
    table = pd.concat(c.trace.assign(total_seconds=c.start + c.trace["seconds"]) for c in curves)
    if not any(panel.info.probabilistic for panel in panels):
        return table[columns]
    return table[columns].assign(log10_probability=table["cost"] / -math.log(10))


def _set_axis(ax: Axes, panel: Panel, bounds: bool) -> None:
    curves = panel.curves.values()
    ends = [curve.start + curve.seconds for curve in curves] or [1.0]
    times = [t for c in curves for t in c.trace["seconds"][c.trace["cost"].notna() | bounds]]
    build_seconds = min((curve.start for curve in curves if curve.start), default=0)
    set_time_axis(ax, build_seconds, min(times + ends), max(ends))


def _plot_curves(
    ax: Axes,
    panel: Panel,
    styles: Styles,
    bounds: bool,
    lanes_share: float,
) -> None:
    _set_axis(ax, panel, bounds)
    info = panel.info
    as_probability = info.probabilistic and not bounds
    factor = -1 / math.log(10) if as_probability else 1
    lines = [("cost", "-"), ("upper_bound" if info.maximise else "lower_bound", "--")]
    values, required = [], []
    for label, (status, seconds, trace, start, _) in panel.curves.items():
        for column, line_style in lines[: 1 + bounds]:
            if (points := trace[trace[column].notna()]).empty:
                continue
            end_time = ax.get_xlim()[1] if status == "timeout" else start + seconds
            x = np.append(start + points["seconds"], end_time).clip(MIN_SECONDS)
            y = factor * np.pad(points[column], (0, 1), "edge")
            ax.step(x, y, where="post", color=styles[label]["color"], ls=line_style, alpha=0.85)
            values += y.tolist()
            required += [y[-1]] if column == "cost" else [y[0], y[-1]]
    ylabel = "log10 probability" if as_probability else f"Cost ({info.get_unit()})"
    ax.set_ylabel(ylabel)
    if not values:
        annotate_empty(ax, "no solution")
        ax.set_yticks([])
        return
    bottom, top = set_cost_ticks(ax, *_choose_range(values, required))
    if not (as_probability or info.maximise or bounds):
        bottom, top = top, bottom
    margin = (top - bottom) / 15
    ax.set_ylim(bottom - margin, bottom - margin + (top - bottom + 2 * margin) / (1 - lanes_share))


def _choose_range(values: list[float], required: list[float]) -> tuple[float, float]:
    """Cover `required` and most `values`. Poor first solutions would squash the final ones."""
    low, high = min(required), max(required)
    distinct = np.unique(values)
    distances = np.maximum(low - distinct, distinct - high)
    limit = 2 * max(high - low, float(np.median(distances)))
    shown = distinct[distances <= limit]
    return float(shown.min()), float(shown.max())


def _plot_lanes(ax: Axes, panel: Panel, styles: Styles, bounds: bool, lanes_share: float) -> None:
    """Above the curves, give each search a lane of its own, so that no end hides another."""
    lanes = ax.inset_axes((0, 1 - lanes_share, 1, lanes_share))
    _set_axis(lanes, panel, bounds)
    for lane, (label, curve) in enumerate(panel.curves.items()):
        x = np.clip([curve.start, curve.start + curve.seconds], MIN_SECONDS, None)
        marker = styles[label]["marker"] if curve.status in PROVED else "x"
        lanes.plot(
            x, [lane] * 2, color=styles[label]["color"], marker=marker, markevery=[1], lw=0.6
        )
    lanes.set(ylim=(len(panel.curves) - 0.25, -0.75), xticks=[], yticks=[])
    lanes.minorticks_off()
    lanes.spines["bottom"].set(color=LINE, linewidth=0.4, linestyle=":")
