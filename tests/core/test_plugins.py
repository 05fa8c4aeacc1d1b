import sys

import numpy as np
import pytest
from core.oracles import compute_optimum, create_random_grid

import bucketlens

MODEL = create_random_grid(0, 4, 2, 0)


def test_built_in_metrics_equal_the_streamed_statistics():
    model = create_random_grid(0, 7, 3)
    errors = bucketlens.bucket_errors(model, 2, samples=100, metrics=["mean", "numpy:max"])
    assert errors.metrics["mean"] == pytest.approx(errors.absolute.mean)
    assert errors.metrics["numpy:max"] == pytest.approx(errors.absolute.max)
    assert errors.to_frame()["metric_mean"].sum() == pytest.approx(errors.absolute.mean.sum())
    assert errors.absolute.mean.any()


def test_a_function_gets_only_the_keywords_that_it_declares():
    def order_by_seed(model, seed):
        return np.roll(np.arange(model.variable_count), seed)

    assert bucketlens.find_ordering(MODEL, method=order_by_seed, seed=3)[3] == 0
    assert bucketlens.find_ordering(MODEL, method=lambda m: range(m.variable_count))[3] == 3
    for algorithm in ("auto", "aobb"):
        result = bucketlens.solve(MODEL, algorithm=algorithm, ordering_method=order_by_seed)
        assert result.cost == pytest.approx(compute_optimum(MODEL))


def test_an_entry_point_registers_a_name(tmp_path, monkeypatch):
    (metadata := tmp_path / "extra-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[bucketlens.metric]\nspread = numpy:ptp\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert bucketlens.bucket_errors(MODEL, 1, metrics=["spread"]).metrics["spread"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": [np.sort]}, "metric function sort: ValueError: it must return one finite"),
        ({"metrics": ["absent:f"]}, "metric function absent:f: ModuleNotFoundError"),
        ({"metrics": ["numpy:absent"]}, "metric function numpy:absent: AttributeError"),
        ({"metrics": [lambda _: 1, lambda _: 2]}, "two metrics have the same name"),
        ({"partitioning": np.mean}, "partitioning function mean: .* for each row"),
        ({"partitioning": lambda _: 1 / 0}, "ZeroDivisionError"),
        ({"ordering_method": lambda _: [0]}, "ordering function <lambda>: .* 1 is missing"),
    ],
)
def test_a_faulty_function_is_named(options, message):
    search_path = list(sys.path)
    with pytest.raises(bucketlens.InputError, match=message):
        bucketlens.bucket_errors(create_random_grid(0, 8, 2, 0), 2, **options)
    assert sys.path == search_path
