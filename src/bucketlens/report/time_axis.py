"""An axis of total time on which a short search stays readable after long building."""

import math

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from bucketlens.report.colours import LINE
from bucketlens.report.plotting import format_tick, set_log_ticks
from bucketlens.runtime.arrays import Floats

MIN_SECONDS = 1e-4  # a log axis has no zero
_BUILDING_SHARE = 0.2  # of the axis
_SEARCH_RANGE = 300  # the ratio of the longest search time to the shortest that can be told apart
_TICK_POSITIONS = (0.55, 0.88)


def set_time_axis(
    ax: Axes, build_seconds: float, first_seconds: float, last_seconds: float
) -> None:
    """Shade `build_seconds` on a linear scale, and put the time since then on a logarithmic one."""
    if not build_seconds:
        high = 1.3 * max(last_seconds, MIN_SECONDS)
        low = min(max(first_seconds, MIN_SECONDS) / 1.3, high / 4)
        ax.set(xscale="log", xlim=(low, high))
        set_log_ticks(ax.xaxis, high / low < 30)
        return
    unit = 1.4 * max(last_seconds - build_seconds, MIN_SECONDS) / _SEARCH_RANGE
    slope = (1 - _BUILDING_SHARE) / math.log1p(_SEARCH_RANGE)

    def to_position(seconds: ArrayLike) -> Floats:
        search = np.maximum(np.subtract(seconds, build_seconds), 0)
        building = np.minimum(seconds, build_seconds) / build_seconds
        return np.asarray(_BUILDING_SHARE * building + slope * np.log1p(search / unit))

    def to_seconds(position: ArrayLike) -> Floats:
        search = np.maximum(np.subtract(position, _BUILDING_SHARE), 0)
        building = np.minimum(position, _BUILDING_SHARE) / _BUILDING_SHARE
        return np.asarray(build_seconds * building + unit * np.expm1(search / slope))

    ax.set_xscale("function", functions=(to_position, to_seconds))
    labels = {build_seconds: format_tick(float(f"{build_seconds:.3g}"))}
    for seconds in to_seconds(_TICK_POSITIONS).tolist():
        decimals = -math.floor(math.log10(seconds - build_seconds))
        labels[round(seconds, decimals)] = f"{round(seconds, decimals):.{max(decimals, 0)}f}"
    ax.set_xticks(list(labels), list(labels.values()))
    ax.set_xlim(to_seconds([-0.04, 1]).tolist())
    ax.axvspan(ax.get_xlim()[0], build_seconds, color=LINE, alpha=0.13, linewidth=0)
