"""The three kinds of figure in the look-ahead chapter."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from bucketlens.analysis.lookahead.cases import ALL_BENCHMARKS
from bucketlens.analysis.lookahead.spread import Spread
from bucketlens.analysis.tables import group_table
from bucketlens.report.colours import LINE, TEXT
from bucketlens.report.plotting import (
    Styles,
    add_legend,
    assign_styles,
    create_handles,
    create_panels,
    render_picture,
    set_log_ticks,
)
from bucketlens.report.text import shorten_text

_MAX_COLUMNS = 4  # of legend entries, or of panels
_REFERENCE_STYLE: dict[str, Any] = {"color": LINE, "linestyle": "--", "linewidth": 0.7, "zorder": 0}


class StripPanel(NamedTuple):
    axis_label: str
    spreads: Mapping[str, Mapping[str, Spread | None]]  # by benchmark, then by label
    is_log: bool = False
    reference: float = 1.0


class ScatterPanel(NamedTuple):
    title: str
    x_label: str
    y_label: str
    points: Mapping[str, tuple[ArrayLike, ArrayLike]]  # by series


@render_picture
def plot_strips(title: str, panels: Sequence[StripPanel]) -> Figure:
    """Labels along the bottom, and above each a mark and a bar for every benchmark."""
    styles = assign_styles(panels[0].spreads)
    styles.get(ALL_BENCHMARKS, {})["color"] = TEXT
    figure, axes = _create_figure(title, len(panels), 1, styles, height=1.15, gap=0.42)
    for panel, ax in zip(panels, axes, strict=True):
        labels = list(next(iter(panel.spreads.values())))
        for index, (series, spreads) in enumerate(panel.spreads.items()):
            offset = (index - (len(styles) - 1) / 2) * min(0.12, 0.7 / len(styles))
            for x, spread in enumerate(spreads.values()):
                if spread:
                    ax.plot([x + offset] * 2, spread[1:], color=styles[series]["color"])
                    ax.plot(x + offset, spread.value, **styles[series])
        ax.axhline(panel.reference, **_REFERENCE_STYLE)
        if panel.is_log:
            _set_ratio_scale(ax)
        ax.set(ylabel=panel.axis_label, xlim=(-0.5, len(labels) - 0.5))
        line_length = max(9, 100 // len(labels) - 3)
        ax.set_xticks(range(len(labels)), [textwrap.fill(label, line_length) for label in labels])
    return figure


@render_picture
def plot_leads(
    title: str, groups: Sequence[str], leads: pd.DataFrame, indices: Mapping[str, int]
) -> Figure:
    """A panel for each of `groups`, with a curve and a band for each `search` in `leads`."""
    curves, column_count = group_table(leads, ["cases", "search"]), min(len(groups), _MAX_COLUMNS)
    styles = assign_styles((label for _, label in curves), indices)
    row_count = math.ceil(len(groups) / column_count)
    figure, axes = _create_figure(title, row_count, column_count, styles, 1.6, 0.65)
    for (group, label), rows in curves.items():
        ax, x, style = axes[groups.index(group)], 100 * rows["share_of_time"], styles[label]
        ax.fill_between(
            x, rows["lowest_seed"], rows["highest_seed"], color=style["color"], alpha=0.1, lw=0
        )
        ax.plot(x, rows["net_lead"], markevery=4, ms=3, **style)
    for group, ax in zip(groups, axes, strict=False):
        ax.axhline(0, **_REFERENCE_STYLE)
        ax.set(title=shorten_text(group, 80 // column_count), xscale="log", ylim=(-105, 105))
        ax.set(xlabel="CPU time (%)", ylabel="Net lead (% of cases)")
        set_log_ticks(ax.xaxis)
    for ax in axes[len(groups) :]:
        ax.remove()
    return figure


@render_picture
def plot_scatter(title: str, panels: Sequence[ScatterPanel]) -> Figure:
    """Scatter plots in which the diagonal means equality."""
    styles = assign_styles(series for panel in panels for series in panel.points)
    figure, axes = _create_figure(title, 1, len(panels), styles, 1.7, 0)
    for panel, ax in zip(panels, axes, strict=True):
        for series, (x, y) in panel.points.items():
            size = 2 if np.size(x) > 40 else 4
            ax.plot(x, y, linestyle="", ms=size, mew=0, alpha=0.6, **styles[series])
        maximum = max(*ax.get_xlim(), *ax.get_ylim())
        ax.plot([0, maximum], [0, maximum], **_REFERENCE_STYLE)
        ax.set_title(shorten_text(panel.title, 80 // len(panels)))
        ax.set(xlabel=panel.x_label, ylabel=panel.y_label)
    return figure


def _create_figure(
    title: str, row_count: int, column_count: int, styles: Styles, height: float, gap: float
) -> tuple[Figure, list[Axes]]:
    legend_rows = math.ceil(len(styles) / _MAX_COLUMNS)
    figure, axes = create_panels(
        title, row_count, column_count, height=height, gap=gap, legend_rows=legend_rows
    )
    add_legend(figure, create_handles(styles, 20, linestyle=""), _MAX_COLUMNS)
    return figure, [ax for row in axes for ax in row]


def _set_ratio_scale(ax: Axes) -> None:
    """Wide enough that noise does not look like an effect."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    ax.set_ylim(low := min(low, 0.48), high := max(high, 2.1))
    set_log_ticks(ax.yaxis, high / low < 200)
