"""The tables' files, and the conclusions drawn from runs and searches, on known data."""

import math

import pandas as pd
import pytest

from bucketlens.analysis.heuristics import compare_heuristics, measure_heuristics
from bucketlens.analysis.searches import add_gaps, find_conflicts
from bucketlens.analysis.summaries import (
    compute_medians,
    compute_shares,
    compute_trends,
    select_first_heuristic,
)
from bucketlens.analysis.tables import read_csv, to_rows, write_csv

KEY = {"instance": "a", "heuristic": "h", "seed": 0, "ibound": 2, "maximise": False}


def create_table(defaults, *rows):
    return pd.DataFrame([KEY | defaults | row for row in rows])


def test_text_and_numbers_survive_a_file(tmp_path):
    names = ["010", "NA", "nan", "true", "=1+1", "'=x", "''-", "'a", " @b", 'é,"\n', "1e5"]
    table = pd.DataFrame(
        {"instance": names, "parent": pd.array([None, *range(10)]), "cost": 0.1 + 0.2}
    )
    write_csv(tmp_path / "t.csv", table)
    pd.testing.assert_frame_equal(read_csv(tmp_path / "t.csv"), table)
    stored = pd.read_csv(tmp_path / "t.csv", keep_default_na=False)["instance"]
    assert not stored.str.match(r"\s*[=+\-@]").any()


def test_the_gap_is_to_the_best_cost_in_the_models_sense():
    runs = create_table(
        {"lower_bound": math.nan, "upper_bound": math.nan, "solution_cost": math.nan},
        {"lower_bound": 3, "solution_cost": 6},
        {"instance": "d", "lower_bound": 3, "solution_cost": 4},
        {"instance": "b", "maximise": True, "upper_bound": 9},
        {"instance": "c", "lower_bound": 1},
    )
    searches = create_table({}, *({"instance": i, "cost": c} for i in "ab" for c in (7, 5, None)))
    rows = to_rows(add_gaps(runs, searches))
    assert [(row["best_cost"], row["gap"]) for row in rows] == [
        (5, 2),
        (4, 1),
        (7, 2),
        (None, None),
    ]


@pytest.mark.parametrize("maximise", [False, True])
@pytest.mark.parametrize(
    ("status", "cost", "bound", "is_conflict"),
    [
        ("optimal", 6, 6, True),
        ("infeasible", None, None, True),
        ("timeout", None, 5.1, True),
        ("timeout", 9, 5, False),
        ("optimal", 5 + 1e-10, 5, False),
    ],
)
def test_a_bound_past_another_solution_is_a_conflict(maximise, status, cost, bound, is_conflict):
    sign, side = (-1, "upper_bound") if maximise else (1, "lower_bound")
    searches = create_table(
        {"maximise": maximise, "variant": "v"},
        {"status": "timeout", "cost": sign * 5, side: 0},
        {"status": status, "cost": cost and sign * cost, side: bound and sign * bound},
    )
    assert len(list(find_conflicts(searches))) == is_conflict


@pytest.mark.parametrize(("maximise", "tighter", "looser"), [(False, 2, 0), (True, 0, 2)])
def test_heuristics_are_compared_on_common_cases(maximise, tighter, looser):
    columns = ("heuristic", "ibound", "lower_bound", "total_error", "status", "nodes")
    values = [
        ("h", 1, 1, 8, "optimal", 100),
        ("h", 2, 2, 4, "optimal", 100),
        ("h", 3, 5, 0, "timeout", 999),
        ("g", 1, 2, 4, "optimal", 25),
        ("g", 2, 3, 2, "optimal", 100),
        ("g", 3, 5, 0, "optimal", 1),
        ("g", 4, 6, 0, "optimal", 1),
    ]
    defaults = {
        "family": "f",
        "maximise": maximise,
        "gap": 0,
        "estimated_seconds": 1,
        "table_bytes": 8,
        "build_seconds": 1,
        "variant": "v",
    }
    table = create_table(defaults, *(dict(zip(columns, row, strict=True)) for row in values))
    table = table.assign(
        ordering_seconds=0, upper_bound=table["lower_bound"], total_seconds=2 * table["nodes"]
    )
    [row] = to_rows(compare_heuristics(measure_heuristics(table, table, "v")))
    expected = {
        "cases": 3,
        "tighter": tighter,
        "looser": looser,
        "both_proved": 2,
        "gained": 1,
        "lost": 0,
    }
    expected |= {
        "total_error": 0.5,
        "table_bytes": 1,
        "build_seconds": 1,
        "nodes": 0.5,
        "total_seconds": 0.5,
    }
    assert row == pytest.approx({"heuristic": "g", "baseline": "h"} | expected)


def test_aggregates_over_runs():
    defaults = {"buckets": 10, "grey": 1, "coloured": 3, "infinite": 2, "chained": 3}
    defaults |= dict.fromkeys(("variance_mean_absolute", "variance_mean_relative"), math.nan)
    defaults |= {"white_share": 0.6, "grey_share": 0.1, "coloured_share": 0.3}
    rows = [
        {"instance": name, "absolute_relative": r}
        for name, r in zip("abc", (0.1, 0.2, 0.9), strict=True)
    ]
    runs = select_first_heuristic(
        create_table(defaults, *rows, {"heuristic": "g", "absolute_relative": 1})
    )
    assert compute_trends(runs)["absolute_relative"].loc[2].tolist() == [0.1, 0.2, 0.9]
    medians = compute_medians(runs, "ibound", ["absolute_relative"])
    assert to_rows(medians) == [{"ibound": 2, "absolute_relative": 0.2, "instances": 3}]
    shares = {"partitioned": 0.4, "grey": 0.25, "infinite": 0.5, "chained": 1}
    assert to_rows(compute_shares(runs)) == [shares] * 3
