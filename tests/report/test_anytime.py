import math
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib.style
import pytest
from matplotlib.figure import Figure
from report.samples import create_errors, create_grid

from bucketlens.exceptions import InputError
from bucketlens.report.anytime import Curve, Panel, plot_anytime, plot_panels
from bucketlens.report.assets import AssetWriter
from bucketlens.report.error_figures import plot_errors, plot_means
from bucketlens.report.figure_options import apply_settings
from bucketlens.report.plotting import SERIES_COLOURS
from bucketlens.report.settings import ReportSettings
from bucketlens.report.text import ModelInfo, choose_format, format_value
from bucketlens.search.result import Result


def create_result(status, costs, bounds=(1, 2, 3), key="lower_bound"):
    trace = [
        {"seconds": seconds, "cost": cost, key: bound}
        for seconds, cost, bound in zip((0.01, 0.1, 1), costs, bounds, strict=True)
    ]
    ends = {"lower_bound": None, "upper_bound": None, key: bounds[-1]}
    return Result(status, costs[-1], *ends.values(), None, None, 9, {"total": 2}, trace)


def plot_axes(result, model=None, bounds=False):
    return plot_anytime({"a": result}, model, bounds=bounds).figure.axes[0]


def test_each_search_ends_in_a_mark_in_its_own_lane():
    statuses = ("optimal", "optimal", "memory")
    results = {str(k): create_result(status, [None, 5, 3]) for k, status in enumerate(statuses)}
    [ax] = plot_anytime(results).figure.axes
    assert ax.lines[0].get_xydata().tolist() == [[0.1, 5], [1, 3], [2, 3]]
    ends = [(*line.get_xydata()[-1], line.get_marker()) for line in ax.child_axes[0].lines]
    assert ends == [(2, 0, "o"), (2, 1, "s"), (2, 2, "x")]


def test_a_studys_curve_starts_after_its_building_and_keeps_its_colour():
    trace = create_result("optimal", [None, 5, 3]).to_frame()
    row = {"status": "optimal", "search_seconds": 2, "total_seconds": 702, "variant": "c"}
    curves = {"c": Curve.from_search(row, trace, ["a", "b", "c"])}
    [line] = plot_panels([[Panel("", ModelInfo(), curves)]]).figure.axes[0].lines
    assert (line.get_xdata().tolist(), line.get_color()) == ([700.1, 701, 702], SERIES_COLOURS[2])


def test_without_a_proof_it_runs_off_the_right_edge():
    ax = plot_axes(create_result("timeout", [6, 5, 4]))
    [curve] = ax.lines
    assert curve.get_xdata()[-1] == ax.get_xlim()[1] and ax.get_xscale() == "log"


def test_better_is_upward_in_every_sense():
    model, run = create_grid(2), create_result("timeout", [6, 5, 4])
    assert plot_axes(run, model).yaxis_inverted()
    assert not plot_axes(run, replace(model, maximise=True)).yaxis_inverted()
    ax = plot_axes(run, replace(model, probabilistic=True))
    assert not ax.yaxis_inverted()
    assert ax.lines[0].get_ydata()[0] == pytest.approx(math.log10(math.exp(-6)))


@pytest.mark.parametrize(("maximise", "key"), [(False, "lower_bound"), (True, "upper_bound")])
def test_the_proved_bound_is_drawn_on_request(maximise, key):
    run = create_result("optimal", [None, None, 3], key=key)
    bound = plot_axes(run, create_grid(2, maximise=maximise), bounds=True).lines[-1]
    assert (list(bound.get_ydata()), bound.get_linestyle()) == ([1, 2, 3, 3], "--")


def test_costs_that_differ_in_late_digits_get_distinct_ticks():
    ax = plot_axes(create_result("optimal", [1e12 + 40, 1e12 + 7, 1e12]))
    assert ax.get_ylabel().endswith("above 1,000,000,000,000")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0", "2", "4", "6", "8"]


def test_a_search_without_a_solution_says_so():
    picture = plot_anytime({"a": create_result("infeasible", [None] * 3)})
    assert "no solution" in ElementTree.fromstring(picture._repr_svg_()).itertext()


def test_final_costs_near_eight_million_lie_between_readable_ticks():
    ax = plot_axes(create_result("timeout", [3e7, 7_960_000, 7_934_385]))
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["7,930,000", "7,940,000", "7,950,000", "7,960,000"]


@pytest.mark.parametrize(
    ("values", "spec", "expected"),
    [
        ([7934385.0, 7514273.25], ".8g", ["7,934,385.0", "7,514,273.2"]),
        ([12.5, 0.0312, None], None, ["12.500", "0.031", "n/a"]),
        ([3e7, 5.0], None, ["30,000,000", "5"]),
        ([2e-9, 0.0], None, ["2.00e-09", "0.00e+00"]),
    ],
)
def test_a_column_has_one_number_format(values, spec, expected):
    assert [format_value(value, choose_format(values, spec)) for value in values] == expected


def test_report_settings_set_the_width_and_font_and_move_titles_to_captions(tmp_path):
    settings = ReportSettings(figure_width=5, font="DejaVu Serif", figure_titles=False)
    with apply_settings(settings):
        buckets = create_errors([-1, 0], [0, 1]).to_frame()
        picture = plot_means([(2, buckets)], ModelInfo.from_model(None))
        block = AssetWriter(tmp_path, "figures").write_figure(
            "errors", picture, "Text.", [{"a": 1}]
        )
    assert picture.figure.get_figwidth() == 5 and "DejaVu Serif" in picture.svg
    assert not picture.figure.get_suptitle() and block.caption == f"{picture.title}. Text."


def test_a_plot_takes_the_users_axes_style_size_font_and_title():
    results, errors = {"a": create_result("optimal", [6, 5, 4])}, create_errors([-1, 0], [0, 1])
    left, right = (figure := Figure()).subplots(1, 2)
    assert plot_anytime(results, ax=right).figure is figure
    assert right.lines and not left.lines and not figure.get_suptitle()
    with pytest.raises(InputError, match="needs 3 × 3 Matplotlib axes"):
        plot_errors(errors, ax=left)
    with matplotlib.style.context("ggplot"):
        [ax] = plot_anytime(results, title=False).figure.axes
    assert ax.lines[0].get_color() == "#E24A33" and not ax.figure.get_suptitle()
    picture = plot_errors(errors, figsize=(9, 8), font="DejaVu Serif", font_size=11, title="Mine")
    assert picture.figure.get_size_inches().tolist() == [9, 8]
    picture.figure.axes[0].set_xlabel("Edited")
    assert all(text in picture.svg for text in (">Mine<", ">Edited<", "DejaVu Serif", "11px"))
