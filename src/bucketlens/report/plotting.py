"""The style that all Matplotlib figures share.

In a default report, margins are fixed and tick labels short, since automatic layout would double
the drawing time.
"""

import io
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from bucketlens.exceptions import InputError
from bucketlens.report.colours import LINE, TEXT
from bucketlens.report.figure_options import FIGURE_OPTIONS, FigureOptions
from bucketlens.report.picture import Picture
from bucketlens.report.text import shorten_text

Styles = dict[str, dict[str, Any]]  # the colour and marker of each label

WIDTH = 7.0  # inches: the text width of a printed page
# Okabe and Ito's colours, which colour-blind readers can tell apart.
SERIES_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
ERRORS = ("absolute", "relative")  # in the order of their colours
_MARKERS = "os^Dv<>PX"
_MAX_TICK_LENGTH = 10
_FONT_SIZE = 7.5

_STYLE: Any = {
    "font.size": _FONT_SIZE,
    "axes.prop_cycle": cycler(color=SERIES_COLOURS),
    "figure.titlesize": "large",
    "figure.titleweight": "bold",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": TEXT,
    "axes.titlesize": "medium",
    "axes.titley": 1.0,
    "axes.edgecolor": LINE,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
}
# Users' names stay text, whatever their style.
_TEXT_STYLE: Any = {"text.parse_math": False, "text.usetex": False}
_SVG_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "bucketlens"}


def render_picture[**P](draw: Callable[P, Figure]) -> Callable[P, Picture]:
    """Run a drawing function in the style of the current `FIGURE_OPTIONS`."""

    @wraps(draw)
    def draw_picture(*args: P.args, **kwargs: P.kwargs) -> Picture:
        style = _create_style(FIGURE_OPTIONS.get())
        with _apply_style(style):
            figure = draw(*args, **kwargs)

        def render_svg() -> str:
            with _apply_style(style | _SVG_STYLE), io.StringIO() as buffer:
                figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
                return "<svg" + buffer.getvalue().partition("<svg")[2]

        return Picture(str(figure.get_label()), render_svg, figure=figure)

    return draw_picture


def _create_style(options: FigureOptions) -> dict[Any, Any]:
    """Ours, except where the user has changed Matplotlib's defaults, or gives axes."""
    style = {} if options.ax is not None else dict(_STYLE)
    if options.follows_user_style:
        defaults, keys = matplotlib.rcParamsDefault, matplotlib.rcParams.keys() - {"backend"}
        style |= {k: v for k in keys if (v := matplotlib.rcParams[k]) != defaults[k]}
    style |= {"font.family": [options.font, "sans-serif"]} if options.font else {}
    style |= {"font.size": options.font_size} if options.font_size else {}
    return {**style, **_TEXT_STYLE}


@contextmanager
def _apply_style(style: dict[Any, Any]) -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(style)
        # Text stays text in the SVG, so the viewer's fonts supply what DejaVu lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def create_panels(
    title: str,
    row_count: int,
    column_count: int,
    *,
    height: float = 1.4,
    gap: float = 0.55,
    legend_rows: int = 0,
    widths: list[float] | None = None,
) -> tuple[Figure, list[list[Axes]]]:
    """A titled grid of axes, each `height` inches tall and `gap` above the next; or the user's."""
    options = FIGURE_OPTIONS.get()
    if options.ax is not None:
        axes = _check_axes(options.ax, row_count, column_count)
        figure = axes[0][0].get_figure(root=True)
        assert figure is not None
    else:
        margins = 0.5, 0.42 + 0.17 * legend_rows
        figure, grid = _create_figure(options, row_count, column_count, height, gap, margins)
        figure.set_label(title)
        axes = figure.subplots(
            row_count, column_count, squeeze=False, width_ratios=widths, gridspec_kw=grid
        ).tolist()
    if options.title and (options.ax is None or options.title is not True):
        position = {} if figure.get_layout_engine() else {"y": 1 - 0.06 / figure.get_figheight()}
        text = title if options.title is True else options.title
        figure.suptitle(text, x=0.012, ha="left", **position)
    for axis in (axis for row in axes for ax in row for axis in (ax.xaxis, ax.yaxis)):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(format_tick))
    return figure, axes


def _check_axes(ax: Any, row_count: int, column_count: int) -> list[list[Axes]]:
    axes = np.array(ax, object)
    if axes.size != row_count * column_count or not all(isinstance(a, Axes) for a in axes.flat):
        raise InputError(f"ax: this plot needs {row_count} × {column_count} Matplotlib axes")
    rows: list[list[Axes]] = axes.reshape(row_count, column_count).tolist()
    return rows


def _create_figure(
    options: FigureOptions,
    row_count: int,
    column_count: int,
    height: float,
    gap: float,
    margins: tuple[float, float],
) -> tuple[Figure, dict[str, float]]:
    """Return an empty figure, and its grid's spacing unless the layout is automatic."""
    (top, bottom), left, right, column_gap = margins, 0.72, 0.16, 0.72
    figure_height = top + row_count * height + (row_count - 1) * gap + bottom
    if options != FigureOptions(follows_user_style=False):
        rc, scale = matplotlib.rcParams, max(1, matplotlib.rcParams["font.size"] / 9)
        is_set = rc["figure.figsize"] != matplotlib.rcParamsDefault["figure.figsize"]
        size = rc["figure.figsize"] if is_set else (scale * WIDTH, scale * figure_height)
        width, figure_height = (
            own or other for own, other in zip(options.figsize, size, strict=True)
        )
        return Figure((width, figure_height), layout="constrained"), {}
    panels_width = WIDTH - left - right - column_gap * (column_count - 1)
    return Figure((WIDTH, figure_height)), {
        "left": left / WIDTH,
        "right": 1 - right / WIDTH,
        "top": 1 - top / figure_height,
        "bottom": bottom / figure_height,
        "hspace": gap / height,
        "wspace": column_gap * column_count / panels_width,
    }


def format_tick(value: float, _: int | None = None) -> str:
    if value and not 1e-3 <= abs(value) < 1e5:
        digits, power = f"{value:.2e}".split("e")
        return f"{float(digits):g}e{int(power)}".replace("-", "−")
    return f"{value:g}".replace("-", "−")


def set_integer_ticks(axis: Axis, max_count: int = 4) -> None:
    axis.set_major_locator(MaxNLocator(max_count, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def set_log_ticks(axis: Axis, is_narrow: bool = False) -> None:
    """Call after setting a log scale, whose own labels are mathtext."""
    axis.set_major_locator(
        LogLocator(subs=(1, 2, 5), numticks=9) if is_narrow else LogLocator(numticks=5)
    )
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(format_tick))


def set_cost_ticks(ax: Axes, low: float, high: float) -> tuple[float, float]:
    """Set ticks in one format that enclose `low` and `high`, and return their range.

    Costs that differ only in late digits are labelled by their distance from the first tick.
    """
    margin = 0 if high - low > 1e-12 * abs(high) else 0.01 * abs(high) or 1
    ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low - margin, high + margin))
    decimals = max(0, -math.floor(math.log10(1.01 * (ticks[1] - ticks[0]))))
    labels = [f"{tick:z,.{decimals}f}".replace("-", "−") for tick in ticks]
    if max(map(len, labels)) > _MAX_TICK_LENGTH:
        if ticks[0]:
            offset = labels[0] if len(labels[0]) < 24 else f"{ticks[0]:.15g}"
            ax.set_ylabel(f"{ax.get_ylabel()}\nabove {offset}")
        labels = [format_tick(tick - ticks[0]) for tick in ticks]
    ax.set_yticks(ticks, labels)
    return float(ticks[0]), float(ticks[-1])


def get_error_colour(error: str) -> Any:
    return get_colour(ERRORS.index(error))


def get_colour(index: int) -> Any:
    colours = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", SERIES_COLOURS)
    return colours[index % len(colours)]


def assign_styles(labels: Iterable[str], indices: Mapping[str, int] = {}) -> Styles:
    """Give each label the style of its entry in `indices`, or else of its position."""
    positions = {label: indices.get(label, k) for k, label in enumerate(dict.fromkeys(labels))}
    return {
        label: {"color": get_colour(k), "marker": _MARKERS[k % len(_MARKERS)]}
        for label, k in positions.items()
    }


def create_handles(styles: Styles, max_length: int, **options: Any) -> list[Line2D]:
    return [
        Line2D([], [], label=shorten_text(label, max_length), **style, **options)
        for label, style in styles.items()
    ]


def plot_segments(ax: Axes, x: Sequence[ArrayLike], y: Sequence[ArrayLike], **style: Any) -> None:
    """Many short lines as one path, which keeps the files small. `x[k]` is each line's point k."""
    xs, ys = (np.column_stack(np.broadcast_arrays(*z, np.nan)).ravel() for z in (x, y))
    ax.plot(xs, ys, **style)


def add_legend(figure: Figure, handles: list[Any], column_count: int) -> None:
    if (ax := FIGURE_OPTIONS.get().ax) is not None:
        np.array(ax, object).flat[0].legend(handles=handles, loc="lower right")
    elif figure.get_layout_engine():
        ratio = figure.get_figwidth() / WIDTH * _FONT_SIZE / matplotlib.rcParams["font.size"]
        column_count = max(1, min(column_count, int(column_count * ratio)))
        figure.legend(handles=handles, loc="outside lower center", ncols=column_count)
    else:
        figure.legend(handles=handles, loc="lower center", ncols=column_count, borderaxespad=0.1)


def annotate_empty(ax: Axes, text: str) -> None:
    """Display `text`, the reason why the panel `ax` is empty."""
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color=LINE)
