from statistics import correlation

import numpy as np
import pandas as pd
import pytest
from report.samples import create_errors, create_grid, run_stages
from scipy import stats

from bucketlens.analysis.correlations import (
    PAIRS,
    compute_pearson,
    compute_spearman,
    correlate_errors,
)
from bucketlens.analysis.runs import analyze_run
from bucketlens.bucket_error.tables import error_table


def test_correlations_equal_the_standard_librarys():
    buckets = run_stages(create_grid(7), 2)[1].to_frame()
    partitioned, table = buckets[buckets["mini_buckets"] > 1], correlate_errors(buckets)
    assert len(table) == 10 and 2 < len(partitioned) < len(buckets)
    for row in table.itertuples():
        x, y = (
            (partitioned if row.over == "partitioned" else buckets)[c].tolist()
            for c in PAIRS[row.pair]
        )
        assert row.buckets == len(x)
        assert row.pearson == pytest.approx(correlation(x, y))
        assert row.spearman == pytest.approx(correlation(x, y, method="ranked"))


@pytest.mark.parametrize("x", [[], [1.0], [0.0, 0.0], [0.1] * 3])
def test_a_coefficient_without_spread_is_undefined(x):
    x, y = np.array(x), np.arange(len(x), dtype=float)
    assert compute_pearson(x, y) is compute_pearson(y, x) is compute_spearman(x, y) is None


def test_huge_costs_do_not_overflow():
    x = np.array([1.0, 2, 4])
    assert compute_pearson(1e200 * x, 1e-200 * x) == pytest.approx(1)


def test_rows_agree_with_each_buckets_own_table():
    heuristic, errors = run_stages(create_grid(6), 2)
    frame = errors.to_frame()
    assert frame["variable"].tolist() == list(range(36))
    assert frame["depth"][frame["parent"].isna()].tolist() == [0]
    assert frame["sampled"].any()
    for row in frame.itertuples():
        if row.parent is not pd.NA:
            assert frame["depth"][row.parent] == row.depth - 1
        if row.mini_buckets > 1:
            table = error_table(heuristic, row.variable, samples=30).absolute
            assert row.absolute_mean == pytest.approx(table.mean())
            assert row.absolute_standard_error == pytest.approx(
                stats.sem(table) if row.sampled else 0
            )


def test_a_runs_summary_leaves_out_buckets_without_error():
    buckets = create_errors([-1, 0, 1, 2], [0, 2, 0, 4], grey=[2]).to_frame()
    run = analyze_run(buckets.assign(absolute_max=[10, 0, 8]), 2, "absolute", 0.1)["runs"].iloc[0]
    assert run[["median_peak_ratio", "max_peak_ratio", "total_error"]].tolist() == [3.5, 5, 6]
    assert run["grey_of_partitioned"] == pytest.approx(1 / 3)
